#include "piece.hpp"

namespace fleet {
namespace {

// Only a turn that grazes for its whole length needs this many. It then counts as touching.
constexpr int MAX_ADVANCES = 256;

}  // namespace

Convex Piece::at(double time) const {
  Convex moved = shape;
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
double touch_time(const Piece& a, const Piece& b, bool flat, double margin, double until) {
  const double touch = margin + TOLERANCE;
  Vec guess = b.shape.centre - a.shape.centre;
  double time = 0;
  for (int advance = 0; advance < MAX_ADVANCES; ++advance) {
    const double rest = until - time;
    const Closing closing{(a.shift - b.shift) * rest, (a.swing + b.swing) * rest, (a.flex + b.flex) * rest};
    const Separation slab = time == 0 ? separation(a.shape, b.shape, flat, touch, closing, guess)
                                      : separation(a.at(time), b.at(time), flat, touch, closing, guess);
    if (!(slab.distance > touch)) return time;
    const double closed = closing.along(slab.normal);
    if (slab.distance - closed > touch) return INF;
    time = std::min(until, time + rest * (slab.distance - margin - TOLERANCE / 2) / closed);
    guess = slab.normal;
  }
  return time;
}

// Shapes that overlap have no distance to compare, so `a` is shrunk about its centre until they do not.
double deepening_time(Piece a, const Piece& b, bool flat) {
  const double soon = std::min(1.0, REACHED / (norm(a.shift) + a.swing + a.flex));
  for (const double scale : {1.0, 0.9, 0.5, 0.0}) {
    a.shape.scale = scale;
    const Separation now = distance_between(a.shape, b.shape, flat);
    if (!(now.distance > TOLERANCE)) continue;
    return distance_between(a.at(soon), b.shape, flat).distance < now.distance - 1e-6 ? 0 : touch_time(a, b, flat, 0);
  }
  return INF;
}

}  // namespace fleet
