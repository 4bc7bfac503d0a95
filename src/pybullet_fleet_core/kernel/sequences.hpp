// The loops of snapshots that visit Python objects or routes one by one. Python and NumPy take several times as long.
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

// Most numbers in records are rows and indices. Each of those is one object for the life of the process.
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
    lists.append(list);
  }
  if (next != end) throw py::value_error("the counts do not add up");
  return lists;
}

// Sets one slot of each of `records` to its item of `values`, as the `__init__` of a dataclass would.
inline void fill_slot(const py::handle slot, const py::list& records, const py::list& values) {
  // Setting a slot runs no Python code, unless it frees an old value. Hence the lengths are read each time.
  if (!Py_IS_TYPE(slot.ptr(), &PyMemberDescr_Type)) throw py::type_error("that is no slot");
  if (records.size() != values.size()) throw py::value_error("there must be a value for each record");
  for (Py_ssize_t index = 0; index < PyList_GET_SIZE(records.ptr()) && index < PyList_GET_SIZE(values.ptr()); ++index) {
    PyObject* const record = PyList_GET_ITEM(records.ptr(), index);
    if (PyMemberDescr_Type.tp_descr_set(slot.ptr(), record, PyList_GET_ITEM(values.ptr(), index))) {
      throw py::error_already_set();
    }
  }
}

// Whether `lanes` are those between the `nodes` of routes with so many nodes each. `ends` has two for each lane.
inline bool follow_lanes(const Numbers<int64_t>& counts, const Numbers<int>& nodes, const Numbers<int>& lanes,
                         const Numbers<int>& ends) {
  const int *node = nodes.data(), *lane = lanes.data(), *const pairs = ends.data();
  const py::ssize_t known = ends.size() / 2;
  if (lanes.size() != nodes.size() - counts.size()) return false;
  py::ssize_t left = lanes.size();
  for (py::ssize_t which = 0; which < counts.size(); ++which, ++node) {
    const int64_t count = counts.data()[which];
    if (count < 1 || count - 1 > left) return false;
    left -= count - 1;
    for (const int* const last = node + count - 1; node != last; ++node, ++lane) {
      if (*lane < 0 || *lane >= known || node[0] < 0) return false;
      if (pairs[2 * py::ssize_t{*lane}] != node[0] || pairs[2 * py::ssize_t{*lane} + 1] != node[1]) return false;
    }
  }
  return left == 0;
}

}  // namespace fleet
