// Kinematic joints: where they go in a step, and where that puts a model's parts. _backends/reference/joints.py and
// _models/kinematics.py are the same in NumPy.
#pragma once

#include <vector>

#include "world.hpp"

namespace fleet {

enum JointKind : int64_t { FIXED, HINGE, SLIDER };

struct JointLinks {
  int64_t kind, parent, child;
  int64_t leader;  // Of a mimic, as an index among the movable joints. Otherwise -1.
};

struct JointFrame {
  Vec origin, axis;
  double speed, multiplier, offset;
};

struct JointState {
  double position, target;
};

// One model. It keeps copies of what it is given, and checks every index in that once.
class Linkage {
 public:
  // `parts` are in the model's frame with every joint at zero, and `part_links` has the link of each.
  Linkage(int64_t links, Checked<JointLinks> joints, Checked<JointFrame> frames, const Parts& parts,
          Checked<int64_t> part_links);

  int64_t movable() const { return static_cast<int64_t>(movable_.size()); }
  int64_t parts() const { return static_cast<int64_t>(shapes_.size()); }

  // The position of each movable joint after a step toward its target, which it reaches if `at_once`. If `ticks` is
  // positive, it goes no faster than it must to be there after that many steps.
  void advance(const JointState* joints, double timestep, bool at_once, int64_t ticks, double* positions) const;

  // The kit at `positions`, with its joints at rest.
  void pose(const double* positions, PartFrame* frames, KitBounds& bounds) const;

  // Tell a kit how its parts slide and spin on their way to `positions`. `ends` gets what `pose` would give there.
  void sweep(const double* positions, PartFrame* frames, KitBounds& bounds, PartFrame* ends) const;

  KitBounds bounds_of(const PartFrame* frames) const;

  // How `link` shifts and turns a point of it, which is now at `point`, as the joints go from `before` to `after`.
  Drag drag(const double* before, const double* after, int64_t link, Vec point) const;

 private:
  struct Displacement {
    Vec shift;
    Quat turn;
    Mat rotation;  // The same as a matrix.
  };

  const std::vector<Displacement>& displacements(const double* positions) const;
  PartFrame part_at(size_t part, const std::vector<Displacement>& links) const;

  size_t links_;
  std::vector<JointLinks> joints_;
  std::vector<JointFrame> joint_frames_;
  std::vector<size_t> movable_;
  std::vector<PartShape> shapes_;
  std::vector<PartFrame> frames_;
  std::vector<Vec> vertices_;
  std::vector<int64_t> part_links_;
};

}  // namespace fleet
