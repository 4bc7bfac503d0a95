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

// Before the motion, tell the kits of `rows` how their joints are about to sweep them, and their cargo how it is about
// to be dragged. After it, with `commit`, move the joints of the rows that were not held, and return the rows whose
// joints have nothing left to do. `ends` is like the parts' frames, and takes their poses between the calls.
inline py::list move_joints(const py::iterable& rows, const py::dict& linkages, const py::dict& table,
                            const py::dict& joints, const py::dict& scene, const py::dict& parts, py::handle signals,
                            py::handle ends, double timestep, bool commit) {
  Arrays arrays;
  const uint8_t* signal = arrays.bind_signals(signals);
  int32_t *model, *carrier, *grip;
  int8_t *role, *drive;
  int64_t *start, *kit, *ticks;
  uint8_t *awake, *flexing;
  Vec* position;
  Quat* orientation;
  Drag* drag;
  Checked<JointState> states;
  Checked<KitRange> ranges;
  Checked<KitBounds> kits;
  Checked<PartFrame> frames;
  arrays.column<int32_t>(model, table, "model");
  arrays.column<int8_t>(role, table, "role");
  arrays.column<int8_t>(drive, table, "drive");
  arrays.column<int32_t>(carrier, table, "carrier");
  arrays.column<int32_t>(grip, table, "grip");
  arrays.column<int64_t>(ticks, table, "joint_ticks");
  arrays.column<double>(position, table, "position");
  arrays.column<double>(orientation, table, "orientation");
  arrays.column<int64_t>(start, joints, "start");
  arrays.whole<double>(states, joints, "data");
  arrays.column<int64_t>(kit, scene, "kit");
  arrays.column<bool>(awake, scene, "awake");
  arrays.column<bool>(flexing, scene, "flexing");
  arrays.column<double>(drag, scene, "drag");
  arrays.whole<int64_t>(ranges, scene, "kit_range");
  arrays.whole<double>(kits, scene, "kit_bounds");
  arrays.whole<double>(frames, parts, "frame");
  const Checked<PartFrame> end_frames = arrays.view<double, PartFrame>(ends, "ends");

  // Sets `before` and `after` to the positions of a row's joints at both ends of the step.
  std::vector<double> before, after;
  // Most rows have the model of the one before, and a look-up costs as much as posing a link.
  const Linkage* latest = nullptr;
  int32_t latest_model = 0;
  const auto advance = [&](int row) -> const Linkage& {
    if (row < 0 || row >= arrays.rows()) throw std::out_of_range("a row is out of range");
    if (!latest || model[row] != latest_model) {
      latest_model = model[row];
      latest = &linkages[py::int_(latest_model)].cast<const Linkage&>();
    }
    const Linkage& linkage = *latest;
    const JointState* own = states.range(start[row], linkage.movable());
    before.resize(linkage.movable());
    after.resize(linkage.movable());
    for (size_t joint = 0; joint < before.size(); ++joint) before[joint] = own[joint].position;
    // A door or a lift has its own limits, and sets the targets anew in each step.
    linkage.advance(own, timestep, role[row] == FIXTURE, ticks[row], after.data());
    return linkage;
  };

  py::list arrived;
  for (const py::handle item : rows) {
    const int row = item.cast<int>();
    const Linkage& linkage = advance(row);
    const bool held = commit && signal[row] & HELD;
    flexing[row] = !commit && (before != after || ticks[row] > 0);
    if (commit && !held) {
      JointState* own = const_cast<JointState*>(states.data) + start[row];
      if (ticks[row] > 0) --ticks[row];
      bool there = ticks[row] <= 0;
      for (size_t joint = 0; joint < after.size(); ++joint) {
        own[joint].position = after[joint];
        there &= after[joint] == own[joint].target;
      }
      if (there) arrived.append(row);
    }
    if (kit[row] < 0) continue;
    PartFrame* kit_frames = const_cast<PartFrame*>(frames.range(ranges[kit[row]].first, linkage.parts()));
    KitBounds& bounds = const_cast<KitBounds&>(kits[kit[row]]);
    PartFrame* kit_ends = const_cast<PartFrame*>(end_frames.range(ranges[kit[row]].first, linkage.parts()));
    if (!commit) {
      linkage.sweep(after.data(), kit_frames, bounds, kit_ends);
      continue;
    }
    awake[row] = 1;
    if (held) {
      linkage.pose(before.data(), kit_frames, bounds);
    } else {
      std::copy_n(kit_ends, linkage.parts(), kit_frames);
      bounds = linkage.bounds_of(kit_frames);
    }
  }

  for (int row = 0; !commit && row < arrays.rows(); ++row) {
    const int by = carrier[row];
    if (by < 0) continue;
    if (by >= arrays.rows()) throw std::out_of_range("a carrier is out of range");
    if (!flexing[by]) continue;
    drag[row] = {};
    if (grip[row] == -1 || drive[by] == NO_DRIVE) continue;
    const Linkage& linkage = advance(by);
    const Mat frame = matrix(orientation[by]);
    const Vec point = unrotated(frame, position[row] - position[by]);
    const Drag own = linkage.drag(before.data(), after.data(), grip[row], point);
    drag[row] = {frame * own.slide, frame * own.spin};
  }
  return arrived;
}

}  // namespace fleet
