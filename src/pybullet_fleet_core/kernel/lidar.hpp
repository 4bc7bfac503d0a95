// How far the beams of lidars get. _backends/beams.py says what the arrays mean.
#pragma once

#include "world.hpp"

namespace fleet {

struct Face {
  int64_t a, b, c;
};

struct Sight {
  Checked<Vec> position;
  Checked<Quat> orientation;
  Checked<int64_t> kit, static_owner;
  Checked<KitRange> kit_range, face_range;
  Checked<KitBounds> kit_bounds;
  Checked<Face> faces;
  Checked<Box> tree;
  Parts parts, statics;
};

struct Beams {
  Checked<Vec> origin;
  Checked<Quat> orientation;
  Checked<int64_t> owner;
  int count;
  double step, reach;
};

// Fills `depths`, which has `beams.count` items for each lidar.
void cast_beams(const Sight& sight, const Beams& beams, int threads, double* depths);

}  // namespace fleet
