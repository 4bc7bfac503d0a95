// Each part that a lidar's plane passes through is cut by it once, and drawn onto the beams that point its way.
// Near things come first, so that whole branches of the tree, and whole bodies, can be skipped as hidden.
#include "lidar.hpp"

#include <map>
#include <vector>

#include "chords.hpp"
#include "fan.hpp"
#include "parallel.hpp"

namespace fleet {
namespace {

constexpr size_t LIDARS_PER_THREAD = 8;
constexpr int64_t WORTH_SORTING = 16;
// A lidar that goes through the tree by itself costs about as much as cutting this many parts for all.
constexpr int64_t PARTS_PER_LIDAR = 1000;
// The bits of a corner's number are its signs along x, y and z.
constexpr Face BOX_FACES[] = {{0, 2, 1}, {1, 2, 3}, {4, 5, 6}, {5, 7, 6}, {0, 1, 4}, {1, 5, 4},
                              {2, 6, 3}, {3, 6, 7}, {0, 4, 2}, {2, 4, 6}, {1, 3, 5}, {3, 7, 5}};

// A frame as seen from the lidar's.
struct Frame {
  Vec origin;
  Mat axes;

  Vec operator()(Vec point) const { return origin + axes * point; }
  Frame operator*(const PartFrame& part) const {
    return {(*this)(part.centre), is_zero(vector_of(part.rotation)) ? axes : axes * matrix(part.rotation)};
  }
};

struct Mover {
  Vec centre;
  double radius;
  int64_t row;
};

// Indices, each after its distance.
using Nearest = std::vector<std::pair<double, size_t>>;

class Scanner {
 public:
  Scanner(const Sight& sight, Fan fan, Vec origin, Quat orientation, int64_t owner, std::vector<Vec>& corners)
      : sight_(sight), fan_(fan), origin_(origin), owner_(owner), corners_(corners),
        plane_{origin, matrix(orientation).z},
        axes_(matrix({-orientation.x, -orientation.y, -orientation.z, orientation.w})) {}

  void draw_statics() {
    if (sight_.static_owner.size > 0) descend(1, sight_.tree.size / 2);
  }

  void draw_section(const Section& section, double reach, Nearest& near) {
    near.clear();
    for (size_t index = 0; index < section.bunches.size(); ++index) {
      if (const double squared = gap(section.bunches[index].box); squared <= reach * reach) {
        near.emplace_back(squared, index);
      }
    }
    std::sort(near.begin(), near.end());
    for (const auto& [squared, index] : near) {
      const auto& [box, first, end] = section.bunches[index];
      const Vec centre = seen((box.low + box.high) * 0.5);
      if (!fan_.gets_to(centre, norm_xy(box.high - box.low) / 2, std::sqrt(squared))) continue;
      for (size_t item = first; item < end; ++item) {
        const auto& [part, segment] = section.items[item];
        if (!segment) {
          draw_static(part);
        } else if (sight_.static_owner[part] != owner_) {
          fan_.draw_wall(seen(segment->from), seen(segment->to));
        }
      }
    }
  }

  void draw_mover(const Mover& mover) {
    const int64_t row = mover.row, kit = sight_.kit[row];
    if (row == owner_ || !fan_.may_see(seen(mover.centre), {mover.radius, mover.radius, mover.radius})) return;
    const Frame body{seen(sight_.position[row]), axes_ * matrix(sight_.orientation[row])};
    const KitBounds& bounds = sight_.kit_bounds[kit];
    if (!fan_.may_see(body(bounds.centre), extent(body.axes, bounds.half))) return;
    const KitRange range = sight_.kit_range[kit];
    for (int64_t index = range.first; index < range.first + range.count; ++index) {
      const PartFrame& part = sight_.parts.frame[index];
      const PartShape& shape = sight_.parts.shape[index];
      const Frame frame = body * part;
      if (!fan_.may_see(frame.origin, extent(frame.axes, part.half))) continue;
      if (shape.kind == HULL) {
        draw_hull(frame, shape, sight_.face_range[index]);
      } else {
        draw_primitive(frame, shape.kind, part.half);
      }
    }
  }

 private:
  Vec seen(Vec point) const { return axes_ * (point - origin_); }

  double gap(const Box& box) const {
    const Vec apart = max(max(box.low - origin_, origin_ - box.high), {});
    return dot(apart, apart);
  }

  void descend(int64_t node, int64_t leaves) {
    if (node >= leaves) return draw_static(node - leaves);
    const Box& box = sight_.tree[node];
    const Vec half = (box.high - box.low) * 0.5;
    // Looking for a beam that gets there costs as much as drawing a triangle or two.
    if (node < leaves / 2 && !fan_.may_see(seen(box.low + half), extent(axes_, half))) return;
    const Box* children = sight_.tree.range(2 * node, 2);
    const bool left = plane_.crosses(children[0]), right = plane_.crosses(children[1]);
    if (left && right) {
      const int nearer = gap(children[1]) < gap(children[0]);
      descend(2 * node + nearer, leaves);
      descend(2 * node + 1 - nearer, leaves);
    } else if (left || right) {
      descend(2 * node + right, leaves);
    }
  }

  void draw_static(int64_t index) {
    if (sight_.static_owner[index] == owner_) return;
    const int64_t kind = sight_.statics.shape[index].kind;
    const PartFrame& part = sight_.statics.frame[index];
    if (kind != HULL) return draw_primitive({seen(part.centre), axes_ * matrix(part.rotation)}, kind, part.half);
    if (const auto cut = plane_.cut(sight_.statics, index)) fan_.draw_wall(seen(cut->from), seen(cut->to));
  }

  void draw_hull(const Frame& frame, const PartShape& shape, KitRange range) {
    if (range.count == 0) return;
    const Vec* vertices = sight_.parts.vertices.range(shape.first, shape.count);
    const Face* faces = sight_.faces.range(range.first, range.count);
    corners_.resize(shape.count);
    std::transform(vertices, vertices + shape.count, corners_.begin(), frame);
    const Checked<Vec> corners{corners_.data(), shape.count};
    for (const Face* face = faces; face < faces + range.count; ++face) {
      fan_.draw_face(corners[face->a], corners[face->b], corners[face->c]);
    }
  }

  void draw_primitive(const Frame& frame, int64_t kind, Vec half) {
    if (kind == BOX) {
      Vec corners[8];
      for (int i = 0; i < 8; ++i) {
        corners[i] = frame({i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z});
      }
      for (const Face& face : BOX_FACES) fan_.draw_face(corners[face.a], corners[face.b], corners[face.c]);
      return;
    }
    const Vec start = unrotated(frame.axes, -frame.origin);
    fan_.draw_round(frame.origin, norm_xy(extent(frame.axes, half)),
                    [&](Vec d) { return entry(kind, half, start, unrotated(frame.axes, d)); });
  }

  const Sight& sight_;
  Fan fan_;
  Vec origin_;
  int64_t owner_;
  std::vector<Vec>& corners_;
  Plane plane_;
  Mat axes_;  // The world's, in the lidar's frame.
};

std::vector<Mover> list_movers(const Sight& sight) {
  std::vector<Mover> movers;
  for (int64_t row = 0; row < sight.kit.size; ++row) {
    if (sight.kit[row] < 0) continue;
    const KitBounds& bounds = sight.kit_bounds[sight.kit[row]];
    movers.push_back({sight.position[row], norm(abs(bounds.centre) + bounds.half), row});
  }
  return movers;
}

bool is_level(Quat orientation) { return orientation.x == 0 && orientation.y == 0; }

// By height, for those that enough level lidars are at.
std::map<double, Section> shared_sections(const Sight& sight, const Beams& beams) {
  std::map<double, int64_t> users;
  for (int64_t lidar = 0; lidar < beams.owner.size; ++lidar) {
    if (is_level(beams.orientation[lidar])) ++users[beams.origin[lidar].z];
  }
  std::map<double, Section> sections;
  for (const auto& [height, count] : users) {
    if (count > 1 && count * PARTS_PER_LIDAR >= sight.static_owner.size) sections.try_emplace(height, sight, height);
  }
  return sections;
}

}  // namespace

void cast_beams(const Sight& sight, const Beams& beams, int threads, double* depths) {
  std::vector<Vec> directions(beams.count);
  for (int beam = 0; beam < beams.count; ++beam) directions[beam] = turned(Vec{1, 0, 0}, beam * beams.step);
  std::vector<Mover> movers = list_movers(sight);
  double window = beams.reach;
  for (const Mover& mover : movers) window = std::max(window, beams.reach + mover.radius);
  const auto west_of = [](const Mover& mover, double x) { return mover.centre.x < x; };
  const bool sorted = beams.owner.size >= WORTH_SORTING;
  if (sorted) std::sort(movers.begin(), movers.end(), [&](auto& a, auto& b) { return west_of(a, b.centre.x); });
  const std::map<double, Section> sections = shared_sections(sight, beams);

  parallel_for(beams.owner.size, LIDARS_PER_THREAD, threads, [&](size_t begin, size_t end, size_t) {
    std::vector<Vec> corners;
    Nearest near;
    for (size_t lidar = begin; lidar < end; ++lidar) {
      const Vec origin = beams.origin[lidar];
      const Fan fan(directions.data(), beams.count, beams.step, beams.reach, depths + lidar * beams.count);
      Scanner scanner(sight, fan, origin, beams.orientation[lidar], beams.owner[lidar], corners);
      const auto shared = is_level(beams.orientation[lidar]) ? sections.find(origin.z) : sections.end();
      shared == sections.end() ? scanner.draw_statics() : scanner.draw_section(shared->second, beams.reach, near);
      auto first = movers.cbegin(), last = movers.cend();
      if (sorted) {
        first = std::lower_bound(first, last, origin.x - window, west_of);
        last = std::lower_bound(first, last, origin.x + window, west_of);
      }
      near.clear();
      for (; first != last; ++first) {
        const double distance = norm(first->centre - origin) - first->radius;
        if (distance <= beams.reach) near.emplace_back(distance, first - movers.cbegin());
      }
      std::sort(near.begin(), near.end());
      for (const auto& each : near) scanner.draw_mover(movers[each.second]);
    }
  });
}

}  // namespace fleet
