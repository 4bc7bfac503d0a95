#include "piece.hpp"

namespace fleet {
namespace {

// Only a turn that grazes for its whole length needs this many. It then counts as touching.
constexpr int MAX_ADVANCES = 256;

}  // namespace

Convex Piece::at(double time) const {
  Convex moved = shape;
  if (time == 0) return moved;
  if (flex > 0) {
    moved.centre = moved.centre + slide * time;
    moved.rotation = matrix_of_rotvec(spin * time) * moved.rotation;
  }
  if (turn != 0) {
    const Mat yaw = matrix_of_rotvec({0, 0, turn * time});
    moved.centre = pivot + yaw * (moved.centre - pivot);
    moved.rotation = yaw * moved.rotation;
  }
  moved.centre = moved.centre + shift * time;
  return moved;
}

// Conservative advancement: skip as much time as the pieces need at the least to close the slab between them.
double touch_time(const Piece& a, const Piece& b, bool flat, double margin) {
  const double touch = margin + TOLERANCE;
  Vec guess = b.shape.centre - a.shape.centre;
  double time = 0;
  for (int advance = 0; advance < MAX_ADVANCES; ++advance) {
    const double rest = 1 - time;
    const Closing closing{(a.shift - b.shift) * rest, (a.swing + b.swing) * rest, (a.flex + b.flex) * rest};
    const Separation slab = separation(a.at(time), b.at(time), flat, touch, closing, guess);
    if (!(slab.distance > touch)) return time;
    const double closed = closing.along(slab.normal);
    if (slab.distance - closed > touch) return INF;
    time = std::min(1.0, time + rest * (slab.distance - margin - TOLERANCE / 2) / closed);
    guess = slab.normal;
  }
  return time;
}

}  // namespace fleet
