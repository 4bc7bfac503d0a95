// Many Python lists of numbers to one array and back, for snapshots. NumPy takes several times as long over each item.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace fleet {

namespace py = pybind11;

template <typename T>
using Numbers = py::array_t<T, py::array::c_style>;

inline bool read_number(PyObject* item, int64_t& value) {
  if (!PyLong_CheckExact(item)) return false;
  // Most are small, and a call into the interpreter for each would take most of the time.
  auto* const number = reinterpret_cast<PyLongObject*>(item);
#if PY_VERSION_HEX >= 0x030C0000
  if (PyUnstable_Long_IsCompact(number)) {
    value = PyUnstable_Long_CompactValue(number);
    return true;
  }
#else
  if (Py_SIZE(item) == 1) {
    value = number->ob_digit[0];
    return true;
  }
#endif
  int overflow = 0;
  value = PyLong_AsLongLongAndOverflow(item, &overflow);
  return !overflow;
}

inline bool read_number(PyObject* item, double& value) {
  if (!PyFloat_CheckExact(item)) return false;
  value = PyFloat_AS_DOUBLE(item);
  return true;
}

// Fills `items` with those of all lists and tuples in `sequences`. False if they are not just as many plain Ts.
// It runs no Python code, so nothing can change a list under it.
template <typename T>
bool join_numbers(const py::list& sequences, Numbers<T> items) {
  T* next = items.mutable_data();
  T* const end = next + items.size();
  for (const py::handle sequence : sequences) {
    if (!PyList_Check(sequence.ptr()) && !PyTuple_Check(sequence.ptr())) return false;
    const Py_ssize_t size = PySequence_Fast_GET_SIZE(sequence.ptr());
    if (size > end - next) return false;
    PyObject** const first = PySequence_Fast_ITEMS(sequence.ptr());
    for (Py_ssize_t index = 0; index < size; ++index) {
      if (!read_number(first[index], *next++)) return false;
    }
  }
  return next == end;
}

// A list for each of `counts`. Equal indices share one object, since routes name the same nodes over and over.
template <typename T>
py::list split_numbers(const Numbers<int64_t>& counts, const Numbers<T>& items) {
  constexpr py::ssize_t MOST_SHARED = 1 << 16;
  const T* next = items.data();
  const T* const end = next + items.size();
  // Borrowed from the lists.
  std::vector<PyObject*> shared(std::is_integral_v<T> ? static_cast<size_t>(std::min(items.size(), MOST_SHARED)) : 0);
  const auto object_of = [&shared](T value) {
    if constexpr (std::is_integral_v<T>) {
      if (static_cast<uint64_t>(value) >= shared.size()) return PyLong_FromLongLong(value);
      PyObject*& known = shared[static_cast<size_t>(value)];
      return known ? Py_NewRef(known) : known = PyLong_FromLongLong(value);
    } else {
      return PyFloat_FromDouble(value);
    }
  };
  py::list lists;
  for (py::ssize_t which = 0; which < counts.size(); ++which) {
    const int64_t count = counts.data()[which];
    if (count < 0 || count > end - next) throw py::value_error("the counts do not add up");
    py::list list(static_cast<size_t>(count));
    for (int64_t index = 0; index < count; ++index) {
      PyObject* const number = object_of(*next++);
      if (!number) throw py::error_already_set();
      PyList_SET_ITEM(list.ptr(), index, number);
    }
    // A list of numbers is in no cycle, so the garbage collector need not visit each of them.
    PyObject_GC_UnTrack(list.ptr());
    lists.append(list);
  }
  if (next != end) throw py::value_error("the counts do not add up");
  return lists;
}

}  // namespace fleet
