// Python's arrays as the kernel's. The type and size of each is checked before the kernel sees it.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <string>
#include <unordered_map>
#include <vector>

#include "world.hpp"

namespace py = pybind11;

namespace fleet {

// Keeps the arrays that it has bound alive, until it is released.
class Arrays {
 public:
  // An array of Scalar, seen as rows of type Row.
  template <class Scalar, class Row>
  Checked<Row> view(py::handle object, const char* name) {
    if (!object || !py::isinstance<py::array_t<Scalar, py::array::c_style>>(object)) {
      throw py::type_error(std::string(name) + " is not a contiguous array of the right type");
    }
    const auto& array = arrays_.emplace_back(py::reinterpret_borrow<py::array>(object));
    const size_t bytes = static_cast<size_t>(array.size()) * sizeof(Scalar);
    if (!array.writeable() || reinterpret_cast<uintptr_t>(array.data()) % alignof(Row) || bytes % sizeof(Row)) {
      throw py::value_error(std::string(name) + " is read-only, misaligned or of the wrong width");
    }
    return {static_cast<const Row*>(array.data()), static_cast<int64_t>(bytes / sizeof(Row))};
  }

  template <class Scalar, class Row>
  void whole(Checked<Row>& target, const py::dict& source, const char* name) {
    target = view<Scalar, Row>(PyDict_GetItem(source.ptr(), key(name)), name);
  }

  // The signals have one item for each row, and so set the least length of every column.
  uint8_t* bind_signals(py::handle signals) {
    const Checked<uint8_t> items = view<uint8_t, uint8_t>(signals, "signals");
    if (items.size > MAX_ROWS) throw py::value_error("there are too many rows");
    rows_ = static_cast<int>(items.size);
    return const_cast<uint8_t*>(items.data);
  }

  template <class Scalar, class Row>
  void column(Row*& target, const py::dict& source, const char* name) {
    Checked<Row> items;
    whole<Scalar>(items, source, name);
    if (items.size < rows_) throw py::value_error(std::string(name) + " has too few rows");
    target = const_cast<Row*>(items.data);
  }

  void bind_parts(Parts& parts, const py::dict& source) {
    whole<int64_t>(parts.shape, source, "shape");
    whole<double>(parts.frame, source, "frame");
    whole<double>(parts.vertices, source, "vertices");
  }

  int rows() const { return rows_; }
  void release() { arrays_.clear(); }

 private:
  static constexpr int64_t MAX_ROWS = int64_t{1} << 26;

  // `name` is a literal. A step looks up about a hundred, and making a string of each would be most of that time.
  static PyObject* key(const char* name) {
    static std::unordered_map<const char*, PyObject*> keys;
    PyObject*& kept = keys[name];
    if (!kept && !(kept = PyUnicode_InternFromString(name))) throw py::error_already_set();
    return kept;
  }

  std::vector<py::array> arrays_;
  int rows_ = 0;
};

}  // namespace fleet
