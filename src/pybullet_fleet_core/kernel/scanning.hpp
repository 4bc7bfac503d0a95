// The lidar's way in from Python.
#pragma once

#include "arrays.hpp"
#include "lidar.hpp"

namespace fleet {

inline py::array_t<double> scan(const py::dict& table, const py::dict& scene, const py::dict& parts,
                                const py::dict& statics, const py::dict& hulls, const py::dict& lidars, int threads) {
  Arrays arrays;
  Sight sight;
  arrays.whole<double>(sight.position, table, "position");
  arrays.whole<double>(sight.orientation, table, "orientation");
  arrays.whole<int64_t>(sight.kit, scene, "kit");
  arrays.whole<int64_t>(sight.kit_range, scene, "kit_range");
  arrays.whole<double>(sight.kit_bounds, scene, "kit_bounds");
  arrays.whole<int64_t>(sight.static_owner, scene, "static_owner");
  arrays.whole<double>(sight.tree, scene, "tree");
  arrays.whole<int64_t>(sight.face_range, hulls, "face_range");
  arrays.whole<int64_t>(sight.faces, hulls, "faces");
  arrays.bind_parts(sight.parts, parts);
  arrays.bind_parts(sight.statics, statics);

  Beams beams{{}, {}, {}, lidars["count"].cast<int>(), lidars["step"].cast<double>(), lidars["reach"].cast<double>()};
  arrays.whole<double>(beams.origin, lidars, "origin");
  arrays.whole<double>(beams.orientation, lidars, "orientation");
  arrays.whole<int64_t>(beams.owner, lidars, "owner");
  if (beams.count < 1 || !(beams.step > 0) || threads < 1) throw py::value_error("a number is out of range");

  py::array_t<double> depths({static_cast<py::ssize_t>(beams.owner.size), static_cast<py::ssize_t>(beams.count)});
  double* const data = depths.mutable_data();
  {
    const py::gil_scoped_release released;
    cast_beams(sight, beams, threads, data);
  }
  return depths;
}

}  // namespace fleet
