// Vectors, rotations and boxes. Vec, Quat and Box have the layout of a row of the arrays that hold them.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace fleet {

constexpr double INF = std::numeric_limits<double>::infinity();
constexpr double PI = 3.14159265358979323846;

struct Vec {
  double x = 0, y = 0, z = 0;
};

inline Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec operator-(Vec a) { return {-a.x, -a.y, -a.z}; }
inline Vec operator*(Vec a, double s) { return {a.x * s, a.y * s, a.z * s}; }
inline double dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec cross(Vec a, Vec b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
inline double norm(Vec a) { return std::sqrt(dot(a, a)); }
inline double norm_xy(Vec a) { return std::sqrt(a.x * a.x + a.y * a.y); }
inline bool is_zero(Vec a) { return a.x == 0 && a.y == 0 && a.z == 0; }
inline Vec abs(Vec a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }
inline Vec min(Vec a, Vec b) { return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)}; }
inline Vec max(Vec a, Vec b) { return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)}; }

inline Vec turned(Vec a, double yaw) {
  const double c = std::cos(yaw), s = std::sin(yaw);
  return {c * a.x - s * a.y, s * a.x + c * a.y, a.z};
}

struct Quat {
  double x = 0, y = 0, z = 0, w = 1;
};

inline Vec vector_of(Quat q) { return {q.x, q.y, q.z}; }

// Grouped so that a rotation times its inverse has a vector of exactly zero: a link that does not turn has no spin.
inline Quat operator*(Quat a, Quat b) {
  const Vec v = (vector_of(b) * a.w + vector_of(a) * b.w) + cross(vector_of(a), vector_of(b));
  return {v.x, v.y, v.z, a.w * b.w - dot(vector_of(a), vector_of(b))};
}

inline Quat normalized(Quat q) {
  const double scale = 1 / std::sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
  return {q.x * scale, q.y * scale, q.z * scale, q.w * scale};
}

inline Quat turned(Quat q, double yaw) {
  const double c = std::cos(yaw / 2), s = std::sin(yaw / 2);
  return normalized({c * q.x - s * q.y, c * q.y + s * q.x, c * q.z + s * q.w, c * q.w - s * q.z});
}

inline Quat quat_of_rotvec(Vec rotvec) {
  const double angle = norm(rotvec);
  if (angle == 0) return {};
  const Vec v = rotvec * (std::sin(angle / 2) / angle);
  return {v.x, v.y, v.z, std::cos(angle / 2)};
}

// A rotation matrix by its columns, which are the rotated axes.
struct Mat {
  Vec x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};
};

inline Vec operator*(const Mat& m, Vec v) { return m.x * v.x + m.y * v.y + m.z * v.z; }
inline Mat operator*(const Mat& a, const Mat& b) { return {a * b.x, a * b.y, a * b.z}; }
inline Vec unrotated(const Mat& m, Vec v) { return {dot(m.x, v), dot(m.y, v), dot(m.z, v)}; }

// The half extents, along the world's axes, of a rotated box.
inline Vec extent(const Mat& m, Vec half) { return abs(m.x) * half.x + abs(m.y) * half.y + abs(m.z) * half.z; }

inline Mat matrix(Quat q) {
  const auto [x, y, z, w] = q;
  return {{1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)},
          {2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)},
          {2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)}};
}

inline Mat matrix_of_rotvec(Vec rotvec) { return is_zero(rotvec) ? Mat{} : matrix(quat_of_rotvec(rotvec)); }

struct Box {
  Vec low, high;
};

inline Box around(Vec centre, Vec half) { return {centre - half, centre + half}; }
inline Box grown(const Box& box, Vec by) { return {box.low - by, box.high + by}; }
inline Box grown(const Box& box, double by) { return grown(box, {by, by, by}); }
inline Box joined(const Box& a, const Box& b) { return {min(a.low, b.low), max(a.high, b.high)}; }
inline Box swept(const Box& box, Vec shift) { return {box.low + min(shift, {}), box.high + max(shift, {})}; }

inline bool overlap(const Box& a, const Box& b) {
  // Without branches: which of the six fails is close to random.
  return (a.low.x <= b.high.x) & (b.low.x <= a.high.x) & (a.low.y <= b.high.y) & (b.low.y <= a.high.y) &
         (a.low.z <= b.high.z) & (b.low.z <= a.high.z);
}

}  // namespace fleet
