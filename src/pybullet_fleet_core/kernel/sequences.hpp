// Many Python lists of numbers to one array and back, for snapshots. NumPy takes several times as long over each item.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstdint>
#include <iterator>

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

// Routes name the same nodes and lanes over and over, so each index is one object for the life of the process.
inline PyObject* new_number(int64_t value) {
  static PyObject* indices[1 << 17];
  if (static_cast<uint64_t>(value) >= std::size(indices)) return PyLong_FromLongLong(value);
  if (!indices[value]) indices[value] = PyLong_FromLongLong(value);
  return Py_XNewRef(indices[value]);
}

inline PyObject* new_number(double value) { return PyFloat_FromDouble(value); }

// Undoes `join_numbers`: a list for each of `counts`.
template <typename T>
py::list split_numbers(const Numbers<int64_t>& counts, const Numbers<T>& items) {
  const T* next = items.data();
  const T* const end = next + items.size();
  py::list lists;
  for (py::ssize_t which = 0; which < counts.size(); ++which) {
    const int64_t count = counts.data()[which];
    if (count < 0 || count > end - next) throw py::value_error("the counts do not add up");
    py::list list(static_cast<size_t>(count));
    for (int64_t index = 0; index < count; ++index) {
      PyObject* const number = new_number(*next++);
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

// Whether each of `lanes` lists the lanes between the nodes of the route beside it. `ends` has two nodes for each lane.
inline bool follow_lanes(const py::list& routes, const py::list& lanes, const Numbers<int64_t>& ends) {
  if (routes.size() != lanes.size()) return false;
  const int64_t* const pairs = ends.data();
  const int64_t known = ends.size() / 2;
  for (Py_ssize_t which = 0; which < PyList_GET_SIZE(routes.ptr()); ++which) {
    PyObject* const nodes = PyList_GET_ITEM(routes.ptr(), which);
    PyObject* const between = PyList_GET_ITEM(lanes.ptr(), which);
    if (!PyList_Check(nodes) || !PyList_Check(between)) return false;
    const Py_ssize_t count = PyList_GET_SIZE(between);
    int64_t start = 0, end = 0, lane = 0;
    if (PyList_GET_SIZE(nodes) != count + 1 || !read_number(PyList_GET_ITEM(nodes, 0), start) || start < 0) return false;
    for (Py_ssize_t index = 0; index < count; ++index, start = end) {
      if (!read_number(PyList_GET_ITEM(between, index), lane) || lane < 0 || lane >= known) return false;
      if (!read_number(PyList_GET_ITEM(nodes, index + 1), end)) return false;
      if (pairs[2 * lane] != start || pairs[2 * lane + 1] != end) return false;
    }
  }
  return true;
}

}  // namespace fleet
