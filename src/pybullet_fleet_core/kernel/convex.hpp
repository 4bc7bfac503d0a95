// The distance between two convex shapes, by the Gilbert-Johnson-Keerthi method.
#pragma once

#include "world.hpp"

namespace fleet {

struct Convex {
  int64_t kind = SPHERE;
  Vec half, centre;
  Mat rotation;
  Vec stretch;  // The shape is all that it covers while it is shifted by this.
  double scale = 1;
  const Vec* vertices = nullptr;
  int64_t count = 0;

  // Spheres and capsules are a point and a segment with this much around them, which keeps their distances exact.
  double rounding() const { return kind == SPHERE || kind == CAPSULE ? half.x * scale : 0; }

  // The point farthest along `direction`, without the rounding.
  Vec support(Vec direction) const;
};

struct Separation {
  double distance;  // The width of an empty slab between the shapes, or at most `touch` if they are that close.
  Vec normal;       // Across that slab, from the first shape to the second.
};

// How fast two shapes can close a slab, in metres for the rest of their sweep.
struct Closing {
  Vec shift;
  double swing = 0;  // From turning about z, so only horizontal.
  double flex = 0;   // From joints, in any direction.

  double along(Vec normal) const { return dot(normal, shift) + (swing > 0 ? swing * norm_xy(normal) : 0) + flex; }
};

// The widest slab, or any that stays wider than `touch` in spite of `closing`. With `flat`, as seen from above.
// `guess` is a first direction to try.
Separation separation(const Convex& a, const Convex& b, bool flat, double touch, const Closing& closing, Vec guess);

// The widest slab, whatever the shapes go on to do.
inline Separation distance_between(const Convex& a, const Convex& b, bool flat) {
  return separation(a, b, flat, TOLERANCE, {{}, 0, INF}, b.centre - a.centre);
}

}  // namespace fleet
