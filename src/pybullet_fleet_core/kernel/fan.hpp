// One lidar's beams, and the depth of each. All that it is given is in its own frame: the beams lie in the plane z = 0,
// and the first points along x.
#pragma once

#include "section.hpp"

namespace fleet {

class Fan {
 public:
  Fan(const Vec* directions, int beams, double step, double reach, double* depths)
      : directions_(directions), last_(beams - 1), per_radian_(1 / step), reach_(reach), depths_(depths) {
    std::fill_n(depths, beams, INF);
  }

  // Whether anything within this box could shorten a beam.
  bool may_see(Vec centre, Vec half) const {
    if (!(std::abs(centre.z) <= half.z + SEAM)) return false;
    const double near = norm_xy(max(abs(centre) - half, {}));
    return near <= reach_ && gets_to(centre, norm_xy(half), near);
  }

  // Whether any beam that points at a circle is longer than `near`.
  bool gets_to(Vec centre, double radius, double near) const {
    return any_toward(centre, radius, [&](int beam) { return depths_[beam] + SEAM > near; });
  }

  // A face of a solid, whose corners go anticlockwise as seen from outside. It is not seen from within.
  void draw_face(Vec a, Vec b, Vec c) {
    const auto cut = cut_triangle({a, b, c}, {a.z, b.z, c.z});
    if (cut && side(cut->to, cut->from) >= 0) draw_segment(cut->to, cut->from);
  }

  // What is seen from both sides.
  void draw_wall(Vec a, Vec b) { side(a, b) < 0 ? draw_segment(b, a) : draw_segment(a, b); }

  // Something within a circle, for which `distance(direction)` gives where a beam enters it, or INF.
  template <class Distance>
  void draw_round(Vec centre, double radius, const Distance& distance) {
    any_toward(centre, radius, [&](int beam) { return shorten(beam, distance(directions_[beam])); });
  }

 private:
  static constexpr double BEARING_ERROR = 5e-5;

  static double side(Vec a, Vec b) { return a.x * b.y - a.y * b.x; }

  // atan2 to within BEARING_ERROR, at a fraction of its cost. It only chooses the beams that are then tested exactly.
  static double bearing(Vec point) {
    const double x = std::abs(point.x), y = std::abs(point.y);
    const double t = std::min(x, y) / std::max({x, y, 1e-300}), s = t * t;
    double angle = t * (0.9998660 + s * (-0.3302995 + s * (0.1801410 + s * (-0.0851330 + s * 0.0208351))));
    angle = y > x ? PI / 2 - angle : angle;
    return std::copysign(point.x < 0 ? PI - angle : angle, point.y);
  }

  // Call visit(beam) for the beams between two bearings, until it returns true.
  template <class Visit>
  bool any_between(double low, double high, const Visit& visit) const {
    for (const double turns : {0.0, 2 * PI, -2 * PI}) {
      const double from = (low - BEARING_ERROR + turns) * per_radian_;
      const double to = (high + BEARING_ERROR + turns) * per_radian_;
      if (!(to >= 0 && from <= last_)) continue;
      const int end = to < last_ ? static_cast<int>(to) : last_;
      for (int beam = from < 0 ? 0 : static_cast<int>(from) + 1; beam <= end; ++beam) {
        if (visit(beam)) return true;
      }
    }
    return false;
  }

  template <class Visit>
  bool any_toward(Vec centre, double radius, const Visit& visit) const {
    const double tangent = centre.x * centre.x + centre.y * centre.y - radius * radius;
    if (!(tangent > SEAM)) return any_between(0, 2 * PI, visit);
    // An angle is never more than its tangent.
    const double middle = bearing(centre), spread = std::min(radius / std::sqrt(tangent), PI / 2);
    return any_between(middle - spread, middle + spread, visit);
  }

  // It goes anticlockwise about the lidar.
  void draw_segment(Vec from, Vec to) {
    const double low = bearing(from), high = bearing(to);
    any_between(low, high < low - 1 ? high + 2 * PI : high, [&](int beam) {
      const Vec d = directions_[beam];
      const double after = side(from, d), before = side(d, to);
      if (after < -SEAM || before < -SEAM) return false;
      // Weighing the two ends keeps the depth between theirs, even for a segment that is seen edge on.
      const double a = std::max(after, 0.0), b = std::max(before, 0.0), first = dot(from, d), second = dot(to, d);
      return shorten(beam, a + b > 0 ? (first * b + second * a) / (a + b) : std::min(first, second));
    });
  }

  bool shorten(int beam, double depth) {
    if (depth > 0 && depth <= reach_ && depth < depths_[beam]) depths_[beam] = depth;
    return false;
  }

  const Vec* directions_;
  int last_;
  double per_radian_, reach_;
  double* depths_;
};

}  // namespace fleet
