// Static parts as a plane cuts them. Level lidars at one height share the cut.
#pragma once

#include <optional>
#include <vector>

#include "lidar.hpp"

namespace fleet {

// In metres. A beam through the seam of two triangles must not slip between them.
constexpr double SEAM = 1e-8;

struct Segment {
  Vec from, to;
};

// Where a plane passes through a triangle whose corners are at these heights above it. About a point from which the
// corners go anticlockwise, the segment goes clockwise as seen from above.
inline std::optional<Segment> cut_triangle(const Vec (&corners)[3], const double (&heights)[3]) {
  const bool first = heights[0] > 0, second = heights[1] > 0, third = heights[2] > 0;
  if (first == second && second == third) return {};
  const int alone = second == third ? 0 : first == third ? 1 : 2;
  const auto toward = [&](int other) {
    return corners[alone] + (corners[other] - corners[alone]) * (heights[alone] / (heights[alone] - heights[other]));
  };
  const Vec next = toward((alone + 1) % 3), previous = toward((alone + 2) % 3);
  return heights[alone] > 0 ? Segment{next, previous} : Segment{previous, next};
}

struct Plane {
  Vec point, normal;

  // An empty box has no centre, and fails the comparison.
  bool crosses(const Box& box) const {
    return std::abs(dot(normal, box.low + box.high - point * 2)) <= dot(abs(normal), box.high - box.low) + SEAM;
  }

  // In the world's frame, so that a lidar gets the same bits with a shared cut as with its own.
  std::optional<Segment> cut(const Parts& statics, int64_t index) const {
    const PartFrame& part = statics.frame[index];
    const Vec* local = statics.vertices.range(statics.shape[index].first, 3);
    const Mat axes = matrix(part.rotation);
    Vec corners[3];
    std::transform(local, local + 3, corners, [&](Vec corner) { return part.centre + axes * corner; });
    const auto height = [&](int corner) { return dot(normal, corners[corner] - point); };
    return cut_triangle(corners, {height(0), height(1), height(2)});
  }
};

struct Section {
  struct Item {
    int64_t part;
    std::optional<Segment> segment;  // A primitive has none, and is cut for each lidar.
  };

  // Items that are neighbours in the tree.
  struct Bunch {
    Box box;
    size_t first, end;
  };

  std::vector<Item> items;
  std::vector<Bunch> bunches;

  Section(const Sight& sight, double height) {
    constexpr int64_t LEAVES = 16;
    const Plane plane{{0, 0, height}, {0, 0, 1}};
    const int64_t count = sight.static_owner.size, leaves = sight.tree.size / 2;
    for (int64_t start = 0; start < count; start += LEAVES) {
      Bunch bunch{{{INF, INF, height}, {-INF, -INF, height}}, items.size(), 0};
      for (int64_t part = start; part < std::min(start + LEAVES, count); ++part) {
        Box box = sight.tree[leaves + part];
        if (!plane.crosses(box)) continue;
        std::optional<Segment> segment;
        if (sight.statics.shape[part].kind == HULL) {
          if (!(segment = plane.cut(sight.statics, part))) continue;
          box = {min(segment->from, segment->to), max(segment->from, segment->to)};
        }
        items.push_back({part, segment});
        bunch.box = joined(bunch.box, box);
      }
      bunch.end = items.size();
      if (bunch.end > bunch.first) bunches.push_back(bunch);
    }
  }
};

}  // namespace fleet
