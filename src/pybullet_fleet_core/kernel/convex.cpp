#include "convex.hpp"

namespace fleet {
namespace {

constexpr double CONVERGED = 1e-7;
constexpr int MAX_ITERATIONS = 64;

// Corners of the set of all differences between a point of one shape and a point of the other.
class Simplex {
 public:
  // Add a corner, keep only those that span the point nearest to the origin, and return that point.
  // The new corner is always among them, or it would have brought no progress.
  Vec add(Vec a) {
    const Vec old[3] = {corners_[0], corners_[1], corners_[2]};
    const int count = count_;
    if (count == 3 && encloses_origin(a, old)) return {};
    nearest_ = a;
    squared_ = dot(a, a);
    corners_[0] = a;
    count_ = 1;
    for (int i = 0; i < count; ++i) try_edge(a, old[i]);
    if (count >= 2) try_face(a, old[0], old[1]);
    if (count == 3) {
      try_face(a, old[1], old[2]);
      try_face(a, old[2], old[0]);
    }
    return nearest_;
  }

 private:
  static bool encloses_origin(Vec a, const Vec (&old)[3]) {
    const Vec b = old[0] - a, c = old[1] - a, d = old[2] - a, cd = cross(c, d);
    const double volume = dot(b, cd);
    if (!(volume * volume > 1e-24 * dot(b, b) * dot(c, c) * dot(d, d))) return false;
    const double u = -dot(a, cd) / volume, v = -dot(a, cross(d, b)) / volume, w = -dot(a, cross(b, c)) / volume;
    return u >= 0 && v >= 0 && w >= 0 && u + v + w <= 1;
  }

  void try_edge(Vec a, Vec b) {
    const Vec edge = b - a;
    const double along = -dot(a, edge), squared = dot(edge, edge);
    if (along > 0 && along < squared && take(a + edge * (along / squared))) {
      corners_[1] = b;
      count_ = 2;
    }
  }

  void try_face(Vec a, Vec b, Vec c) {
    const Vec ab = b - a, ac = c - a, normal = cross(ab, ac);
    const double squared = dot(normal, normal), u = dot(cross(ac, a), normal), v = dot(cross(a, ab), normal);
    if (!(squared > 1e-24 * dot(ab, ab) * dot(ac, ac) && u >= 0 && v >= 0 && u + v <= squared)) return;
    // Along the normal and not from the weights, which keeps the direction true on a very large face.
    if (take(normal * (dot(a, normal) / squared))) {
      corners_[1] = b;
      corners_[2] = c;
      count_ = 3;
    }
  }

  bool take(Vec point) {
    if (!(dot(point, point) < squared_)) return false;
    nearest_ = point;
    squared_ = dot(point, point);
    return true;
  }

  Vec corners_[3], nearest_;
  double squared_ = 0;
  int count_ = 0;
};

// Of any kind but a box.
Vec local_support(const Convex& shape, Vec d) {
  const Vec half = shape.half;
  switch (shape.kind) {
    case CAPSULE:
      return {0, 0, std::copysign(half.z - half.x, d.z)};
    case CYLINDER: {
      const double length = norm_xy(d), scale = length > 0 ? half.x / length : 0;
      return {d.x * scale, d.y * scale, std::copysign(half.z, d.z)};
    }
    case ELLIPSOID: {
      const Vec s{half.x * d.x, half.y * d.y, half.z * d.z};
      return Vec{half.x * s.x, half.y * s.y, half.z * s.z} * (1 / std::max(norm(s), 1e-300));
    }
    case HULL: {
      const Vec* best = shape.vertices;
      double farthest = dot(*best, d);
      for (const Vec* vertex = best + 1; vertex < shape.vertices + shape.count; ++vertex) {
        if (const double along = dot(*vertex, d); along > farthest) {
          farthest = along;
          best = vertex;
        }
      }
      return *best;
    }
    default:
      return {};
  }
}

[[gnu::always_inline]] inline Vec support_of(const Convex& shape, Vec direction) {
  const Vec d = unrotated(shape.rotation, direction), half = shape.half;
  const Vec local = shape.kind == BOX
                        ? Vec{std::copysign(half.x, d.x), std::copysign(half.y, d.y), std::copysign(half.z, d.z)}
                        : local_support(shape, d);
  const Vec point = shape.centre + shape.rotation * (local * shape.scale);
  return dot(shape.stretch, direction) > 0 ? point + shape.stretch : point;
}

}  // namespace

Vec Convex::support(Vec direction) const { return support_of(*this, direction); }

Separation separation(const Convex& a, const Convex& b, bool flat, double touch, const Closing& closing, Vec guess) {
  const double rounding = a.rounding() + b.rounding();
  if (flat) guess.z = 0;
  const double length = norm(guess);
  Vec normal = length > 0 ? guess * (1 / length) : Vec{1, 0, 0};
  Separation best{-INF, normal};
  Simplex simplex;
  double nearest = INF;
  for (int iteration = 0; iteration < MAX_ITERATIONS; ++iteration) {
    Vec corner = support_of(b, -normal) - support_of(a, normal);
    if (flat) corner.z = 0;
    const double width = dot(corner, normal) - rounding;
    if (width > touch && width - closing.along(normal) > touch) return {width, normal};
    if (width > best.distance) best = {width, normal};
    if (nearest - rounding - best.distance <= CONVERGED) break;

    const Vec point = simplex.add(corner);
    const double distance = norm(point);
    if (distance - rounding <= touch) return {distance - rounding, normal};
    if (!(distance < nearest)) break;
    nearest = distance;
    normal = point * (1 / distance);
  }
  return best;
}

}  // namespace fleet
