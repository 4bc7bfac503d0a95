#include "linkage.hpp"

#include "convex.hpp"

namespace fleet {
namespace {

inline Vec rotvec_between(const Quat& from, const Quat& to) {
  const Quat turn = to * Quat{-from.x, -from.y, -from.z, from.w};
  const double squared = dot(vector_of(turn), vector_of(turn));
  if (squared < turn.w * turn.w / 12) {
    // Up to half a radian, the series of atan(t) / t is as exact as atan2 and several times quicker.
    const double inverse = 1 / turn.w, t2 = squared * inverse * inverse, t4 = t2 * t2;
    // Its terms are summed in pairs, and those in pairs again, so that few operations wait for another.
    const auto pair = [t2](double odd) { return 1 / odd - t2 * (1 / (odd + 2)); };
    const double t8 = t4 * t4, low = pair(1) + t4 * pair(5) + t8 * (pair(9) + t4 * pair(13));
    const double high = pair(17) + t4 * pair(21) + t8 * pair(25);
    return vector_of(turn) * (2 * inverse * (low + t8 * t8 * high));
  }
  const double sine = std::sqrt(squared);
  if (sine == 0) return {};
  return vector_of(turn) * (std::copysign(2 * std::atan2(sine, std::abs(turn.w)), turn.w) / sine);
}

Box box_of(const Convex& shape) {
  const Mat& m = shape.rotation;
  if (shape.kind == BOX) return around(shape.centre, extent(m, shape.half));
  if (shape.kind == CYLINDER) {
    const Vec x = m.x * shape.half.x, y = m.y * shape.half.y;
    const Vec disc{norm_xy({x.x, y.x}), norm_xy({x.y, y.y}), norm_xy({x.z, y.z})};
    return around(shape.centre, disc + abs(m.z) * shape.half.z);
  }
  const Vec low{shape.support({-1, 0, 0}).x, shape.support({0, -1, 0}).y, shape.support({0, 0, -1}).z};
  const Vec high{shape.support({1, 0, 0}).x, shape.support({0, 1, 0}).y, shape.support({0, 0, 1}).z};
  return grown({low, high}, shape.rounding());
}

template <class T>
std::vector<T> copy_of(Checked<T> items) {
  return {items.data, items.data + items.size};
}

}  // namespace

Linkage::Linkage(int64_t links, Checked<JointLinks> joints, Checked<JointFrame> frames, const Parts& parts,
                 Checked<int64_t> part_links)
    : links_(static_cast<size_t>(links)),
      joints_(copy_of(joints)),
      joint_frames_(copy_of(frames)),
      shapes_(copy_of(parts.shape)),
      frames_(copy_of(parts.frame)),
      vertices_(copy_of(parts.vertices)),
      part_links_(copy_of(part_links)) {
  bool sound = links >= 0 && joints.size == frames.size;
  sound &= parts.shape.size == parts.frame.size && parts.shape.size == part_links.size;
  for (size_t index = 0; index < joints_.size(); ++index) {
    if (joints_[index].kind != FIXED) movable_.push_back(index);
  }
  for (const JointLinks& joint : joints_) {
    sound &= joint.parent < links && joint.child >= 0 && joint.child < links && joint.leader < movable();
  }
  for (const int64_t link : part_links_) sound &= link >= 0 && link < links;
  for (const PartShape& shape : shapes_) {
    if (shape.kind == HULL) parts.vertices.range(shape.first, shape.count);
  }
  if (!sound) throw std::out_of_range("a model's joints or parts do not fit its links");
}

void Linkage::advance(const JointState* joints, double timestep, bool at_once, int64_t ticks,
                      double* positions) const {
  for (size_t column = 0; column < movable_.size(); ++column) {
    const auto [position, target] = joints[column];
    double stride = joint_frames_[movable_[column]].speed * timestep;
    if (ticks > 0) stride = std::min(stride, std::abs(target - position) / static_cast<double>(ticks));
    const bool within_reach = at_once || std::abs(target - position) <= stride * (1 + 1e-9);
    positions[column] = within_reach ? target : position + std::copysign(stride, target - position);
  }
  for (size_t column = 0; column < movable_.size(); ++column) {
    const JointFrame& frame = joint_frames_[movable_[column]];
    const int64_t leader = joints_[movable_[column]].leader;
    if (leader >= 0) positions[column] = positions[leader] * frame.multiplier + frame.offset;
  }
}

// How far each link is displaced from its pose at zero. The next call overwrites the result.
const std::vector<Linkage::Displacement>& Linkage::displacements(const double* positions) const {
  static thread_local std::vector<Displacement> kept;
  std::vector<Displacement>& links = kept;
  links.assign(links_, {});
  for (size_t index = 0; index < joints_.size(); ++index) {
    const JointLinks& joint = joints_[index];
    const JointFrame& frame = joint_frames_[index];
    Displacement own;
    if (joint.kind == SLIDER) {
      own.shift = frame.axis * *positions++;
    } else if (joint.kind != FIXED) {
      const double half = *positions++ / 2;
      const Vec v = frame.axis * std::sin(half);
      own.turn = {v.x, v.y, v.z, std::cos(half)};
      own.shift = frame.origin - matrix(own.turn) * frame.origin;
    }
    if (joint.parent >= 0) {
      const Displacement& parent = links[joint.parent];
      own = {parent.shift + parent.rotation * own.shift, parent.turn * own.turn, {}};
    }
    own.rotation = matrix(own.turn);
    links[joint.child] = own;
  }
  return links;
}

PartFrame Linkage::part_at(size_t part, const std::vector<Displacement>& links) const {
  const Displacement& link = links[part_links_[part]];
  const PartFrame& rest = frames_[part];
  return {link.shift + link.rotation * rest.centre, link.turn * rest.rotation, rest.half, {}, {}};
}

void Linkage::pose(const double* positions, PartFrame* frames, KitBounds& bounds) const {
  const std::vector<Displacement>& links = displacements(positions);
  for (size_t part = 0; part < shapes_.size(); ++part) frames[part] = part_at(part, links);
  bounds = bounds_of(frames);
}

KitBounds Linkage::bounds_of(const PartFrame* frames) const {
  Vec low{INF, INF, INF}, high = -low;
  for (size_t part = 0; part < shapes_.size(); ++part) {
    const PartFrame& frame = frames[part];
    Convex shape{shapes_[part].kind, frame.half, frame.centre, matrix(frame.rotation), {}};
    if (shape.kind == HULL) {
      shape.vertices = vertices_.data() + shapes_[part].first;
      shape.count = shapes_[part].count;
    }
    const Box box = box_of(shape);
    low = min(low, box.low);
    high = max(high, box.high);
  }
  return kit_bounds({low, high});
}

void Linkage::sweep(const double* positions, PartFrame* frames, KitBounds& bounds, PartFrame* ends) const {
  const std::vector<Displacement>& links = displacements(positions);
  // Short loops, so that the processor works on several parts at once.
  for (size_t part = 0; part < shapes_.size(); ++part) ends[part] = part_at(part, links);
  for (size_t part = 0; part < shapes_.size(); ++part) {
    frames[part].slide = ends[part].centre - frames[part].centre;
    frames[part].spin = rotvec_between(frames[part].rotation, ends[part].rotation);
  }
  double flex = 0;
  for (const PartFrame* frame = frames; frame < frames + parts(); ++frame) {
    flex = std::max(flex, norm(frame->slide) + norm(frame->spin) * norm(frame->half));
  }
  bounds.flex = flex;
}

Drag Linkage::drag(const double* before, const double* after, int64_t link, Vec point) const {
  if (link < 0 || link >= static_cast<int64_t>(links_)) throw std::out_of_range("a grip is out of range");
  const Displacement from = displacements(before)[link];
  const Displacement to = displacements(after)[link];
  const Vec spin = rotvec_between(from.turn, to.turn), arm = point - from.shift;
  return {to.shift - from.shift + (matrix_of_rotvec(spin) * arm - arm), spin};
}

}  // namespace fleet
