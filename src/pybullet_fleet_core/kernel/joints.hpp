// The joints' stage of a step, on Python's arrays.
#pragma once

#include "arrays.hpp"
#include "linkage.hpp"

namespace fleet {

inline Linkage make_linkage(int64_t links, py::handle joints, py::handle frames, const py::dict& parts,
                            py::handle part_links) {
  Arrays arrays;
  Parts rest;
  arrays.bind_parts(rest, parts);
  return {links, arrays.view<int64_t, JointLinks>(joints, "joints"), arrays.view<double, JointFrame>(frames, "frames"),
          rest, arrays.view<int64_t, int64_t>(part_links, "part_links")};
}

// Fill `frames` and `bounds` with one kit for each row of `positions`.
inline void pose_kits(const Linkage& linkage, py::handle positions, py::handle frames, py::handle bounds) {
  Arrays arrays;
  const Checked<double> values = arrays.view<double, double>(positions, "positions");
  const Checked<PartFrame> parts = arrays.view<double, PartFrame>(frames, "frames");
  const Checked<KitBounds> kits = arrays.view<double, KitBounds>(bounds, "bounds");
  if (values.size != kits.size * linkage.movable() || parts.size != kits.size * linkage.parts()) {
    throw py::value_error("the arrays are not for the same number of kits");
  }
  for (int64_t kit = 0; kit < kits.size; ++kit) {
    linkage.pose(values.data + kit * linkage.movable(), const_cast<PartFrame*>(parts.data) + kit * linkage.parts(),
                 const_cast<KitBounds&>(kits.data[kit]));
  }
}

// Before the motion, tell the kits of `rows` how their joints are about to sweep them. After it, with `commit`, make
// that true where the protective stop has not held the row, and return the rows whose joints are all at their targets.
inline py::list move_joints(const py::iterable& rows, const py::dict& linkages, const py::dict& table,
                            const py::dict& joints, const py::dict& scene, const py::dict& parts, py::handle signals,
                            double timestep, bool commit) {
  Arrays arrays;
  const uint8_t* signal = arrays.bind_signals(signals);
  int32_t* model;
  int8_t* role;
  int64_t *start, *kit;
  uint8_t* awake;
  Checked<JointState> states;
  Checked<KitRange> ranges;
  Checked<KitBounds> kits;
  Checked<PartFrame> frames;
  arrays.column<int32_t>(model, table, "model");
  arrays.column<int8_t>(role, table, "role");
  arrays.column<int64_t>(start, joints, "start");
  arrays.whole<double>(states, joints, "data");
  arrays.column<int64_t>(kit, scene, "kit");
  arrays.column<bool>(awake, scene, "awake");
  arrays.whole<int64_t>(ranges, scene, "kit_range");
  arrays.whole<double>(kits, scene, "kit_bounds");
  arrays.whole<double>(frames, parts, "frame");

  py::list arrived;
  std::vector<double> positions;
  for (const py::handle item : rows) {
    const int row = item.cast<int>();
    if (row < 0 || row >= arrays.rows()) throw std::out_of_range("a row is out of range");
    const Linkage& linkage = linkages[py::int_(model[row])].cast<const Linkage&>();
    JointState* own = const_cast<JointState*>(states.range(start[row], linkage.movable()));
    positions.resize(linkage.movable());
    // A door or a lift has its own limits, and sets the targets anew in each step.
    linkage.advance(own, timestep, role[row] == FIXTURE, positions.data());
    if (commit) {
      bool there = !(signal[row] & HELD);
      for (size_t joint = 0; joint < positions.size(); ++joint) {
        if (!(signal[row] & HELD)) own[joint].position = positions[joint];
        positions[joint] = own[joint].position;
        there &= own[joint].position == own[joint].target;
      }
      if (there) arrived.append(row);
    }
    if (kit[row] < 0) continue;
    PartFrame* kit_frames = const_cast<PartFrame*>(frames.range(ranges[kit[row]].first, linkage.parts()));
    KitBounds& bounds = const_cast<KitBounds&>(kits[kit[row]]);
    if (commit) {
      linkage.pose(positions.data(), kit_frames, bounds);
      awake[row] = 1;
    } else {
      linkage.sweep(positions.data(), kit_frames, bounds);
    }
  }
  return arrived;
}

}  // namespace fleet
