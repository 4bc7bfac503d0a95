// Telling from the boxes around two upright bodies what a sweep of their parts would find. It answers only where the
// sweep's tolerance leaves no doubt, so it changes no result.
#pragma once

#include "body.hpp"

namespace fleet {

enum class Glance { APART, BOXES_MEET, UNSURE };

// Seen from above, the offsets at which the two boxes meet at some time are a polygon whose sides are along the boxes'
// sides, the shift and the stretches. So the normals of those are all the axes that can separate them.
inline Glance glance(const Body& a, const KitBounds& ours, const Body& b, const KitBounds& theirs, double gap) {
  constexpr double DOUBT = 1e-3;
  if (a.turn != 0 || b.turn != 0 || !upright(a) || !upright(b) || a.flexes() || b.flexes()) return Glance::UNSURE;
  const auto heading = [](const Quat& q) { return Vec{1 - 2 * q.z * q.z, 2 * q.z * q.w, 0}; };
  const auto left = [](Vec v) { return Vec{-v.y, v.x, 0}; };
  const auto level_dot = [](Vec u, Vec v) { return u.x * v.x + u.y * v.y; };
  const Vec a_x = heading(a.orientation), b_x = heading(b.orientation), shift = b.shift - a.shift;
  const Vec offset = (b.position + b_x * theirs.centre.x + left(b_x) * theirs.centre.y) -
                     (a.position + a_x * ours.centre.x + left(a_x) * ours.centre.y) +
                     (shift + b.stretch - a.stretch) * 0.5;
  const bool stretched = !is_zero(a.stretch) || !is_zero(b.stretch);
  // The room between them along an axis, times its length.
  const auto room = [&](Vec axis) {
    const auto along = [&](Vec v) { return std::abs(level_dot(axis, v)); };
    const double boxes = ours.half.x * along(a_x) + ours.half.y * along(left(a_x)) + theirs.half.x * along(b_x) +
                         theirs.half.y * along(left(b_x));
    return along(offset) - boxes - (along(shift) + (stretched ? along(a.stretch) + along(b.stretch) : 0)) / 2;
  };
  const auto across = [&](Vec side) {
    const double length = norm_xy(side);
    return length > 0 ? room(left(side)) / length : -INF;
  };
  double widest = std::max({across(shift), room(a_x), room(left(a_x)), room(b_x), room(left(b_x))});
  if (stretched) widest = std::max({widest, across(a.stretch), across(b.stretch)});
  const bool level = a.shift.z == 0 && b.shift.z == 0 && a.stretch.z == 0 && b.stretch.z == 0;
  const double above = std::abs(offset.z + theirs.centre.z - ours.centre.z) - ours.half.z - theirs.half.z;
  if (level) widest = std::max(widest, above);
  if (widest > gap + DOUBT) return Glance::APART;
  return level && widest <= 0 ? Glance::BOXES_MEET : Glance::UNSURE;
}

inline Glance glance(const World& world, const Body& a, const Body& b) {
  return glance(a, bounds_of(world, a.row), b, bounds_of(world, b.row), world.gap());
}

// Whether two bodies whose boxes meet touch for certain: each is just its box, and neither is floor to the other.
inline bool fill_their_boxes(const World& world, const Body& a, const Body& b) {
  int64_t mask = -1;
  const auto fills = [&](const Body& body, const Body& other) {
    const KitRange range = world.kit_range[world.kit[body.row]];
    if (range.count != 1) return false;
    const PartShape& shape = world.parts.shape[range.first];
    if (shape.kind != BOX || !is_zero(vector_of(world.parts.frame[range.first].rotation))) return false;
    mask &= shape.mask;
    if (world.drive[body.row] != NO_DRIVE) return true;
    const KitBounds& bounds = bounds_of(world, body.row);
    return body.position.z + bounds.centre.z + bounds.half.z > ground_of(world, other) + TOLERANCE;
  };
  return fills(a, b) && fills(b, a) && mask != 0;
}

}  // namespace fleet
