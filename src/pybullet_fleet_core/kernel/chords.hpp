// Where a line enters a sphere, an ellipsoid, a cylinder or a capsule, in that shape's own frame.
#pragma once

#include "world.hpp"

namespace fleet {

// Where a line is within some shape. It is empty unless `in <= out`.
struct Chord {
  double in = INF, out = -INF;
};

inline Chord through_ball(Vec start, Vec d, double radius) {
  const double a = dot(d, d);
  if (a < 1e-24) return dot(start, start) <= radius * radius ? Chord{-INF, INF} : Chord{};
  const double middle = -dot(start, d) / a;
  const Vec nearest = start + d * middle;
  const double rest = (radius * radius - dot(nearest, nearest)) / a;
  return rest < 0 ? Chord{} : Chord{middle - std::sqrt(rest), middle + std::sqrt(rest)};
}

inline Chord through_cylinder(Vec start, Vec d, double radius, double height) {
  const Chord side = through_ball({start.x, start.y, 0}, {d.x, d.y, 0}, radius);
  if (d.z == 0) return std::abs(start.z) <= height ? side : Chord{};
  const double bottom = (-height - start.z) / d.z, top = (height - start.z) / d.z;
  const Chord both{std::max(side.in, std::min(bottom, top)), std::min(side.out, std::max(bottom, top))};
  return both.in <= both.out ? both : Chord{};
}

// Where the line enters, which is behind its start if that is inside.
inline double entry(int64_t kind, Vec half, Vec start, Vec d) {
  if (kind == CYLINDER) return through_cylinder(start, d, half.x, half.z).in;
  if (kind == CAPSULE) {
    const Vec end{0, 0, half.z - half.x};
    return std::min({through_cylinder(start, d, half.x, end.z).in, through_ball(start - end, d, half.x).in,
                     through_ball(start + end, d, half.x).in});
  }
  const auto shrunk = [&](Vec v) { return Vec{v.x / half.x, v.y / half.y, v.z / half.z}; };
  return through_ball(shrunk(start), shrunk(d), 1).in;
}

}  // namespace fleet
