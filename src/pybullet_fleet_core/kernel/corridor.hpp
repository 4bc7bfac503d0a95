// Cheap tests from above, which tell that two bodies cannot meet without looking at their parts.
#pragma once

#include "vec.hpp"

namespace fleet {

// All that a body may do stays within `radius` of a line of `length` from `start`. `direction` is level, and zero for
// a body that stays where it is.
struct Corridor {
  Vec start, direction;
  double length, radius;

  // Whether the other is all to one side of this one's line.
  bool passes_by(const Corridor& other) const {
    const double near = cross(direction, other.start - start).z;
    const double far = near + cross(direction, other.direction).z * other.length;
    return std::max(std::min(near, far), -std::max(near, far)) > radius + other.radius;
  }

  // Whether the other is all behind this one's start, or all beyond its end.
  bool ends_short_of(const Corridor& other) const {
    const double near = dot(direction, other.start - start);
    const double far = near + dot(direction, other.direction) * other.length;
    return std::max(std::min(near, far) - length, -std::max(near, far)) > radius + other.radius;
  }

  // Whether the two stay apart, however they turn, if between them they move by no more than `distance`.
  bool keeps_from(const Corridor& other, double distance) const {
    const Vec offset = other.start - start;
    const double reach = radius + other.radius + distance;
    return offset.x * offset.x + offset.y * offset.y > reach * reach;
  }

  // How far this one gets at the least before it touches the other, which stays at its start.
  double clear_run(const Corridor& other) const {
    if (!keeps_from(other, 0)) return 0;
    const Vec offset = other.start - start;
    const double ahead = dot(direction, offset), aside = cross(direction, offset).z, reach = radius + other.radius;
    return ahead > 0 && std::abs(aside) <= reach ? ahead - std::sqrt(reach * reach - aside * aside) : INF;
  }
};

}  // namespace fleet
