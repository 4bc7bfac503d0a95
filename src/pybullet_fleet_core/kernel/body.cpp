#include "body.hpp"

#include "glance.hpp"

namespace fleet {
namespace {

inline Box swept_box(const Box& rest, const KitBounds& bounds, const Body& body) {
  Box box = body.bending ? grown(rest, bounds.flex) : rest;
  if (body.dragged()) box = swept(grown(box, spun_by(body.drag.spin, bounds)), body.drag.slide);
  if (body.turn != 0) {
    const double radius = norm_xy(max(box.high - body.pivot, body.pivot - box.low));
    const double swing = std::min(std::abs(body.turn), 2.0) * radius;
    box = grown(box, {swing, swing, 0});
    if (upright(body) && !body.flexes()) {
      const double circle = bounds.reach + norm_xy(body.position - body.pivot);
      const Box all_round = around(body.pivot, {circle, circle, INF});
      box = {max(box.low, all_round.low), min(box.high, all_round.high)};
    }
  }
  return swept(swept(box, body.shift), body.stretch);
}

// Measured from the lowest that the body gets, or it could descend through a floor.
double ground_of(const World& world, const Body& body, const Mat& rotation, const Box& rest) {
  double low = rest.low.z;
  if (body.dragged()) {
    const Mat after = matrix_of_rotvec(body.drag.spin) * rotation;
    low = std::min(low, rest_box(bounds_of(world, body.row), body.position + body.drag.slide, after).low.z);
  }
  const double step = std::min(world.step_height[body.row], (rest.high.z - rest.low.z) / 2);
  return low + std::min(body.shift.z, 0.0) + step + TOLERANCE;
}

// In place, since a piece is large.
Piece& add_piece(std::vector<Piece>& pieces, const Parts& parts, int64_t index) {
  const PartShape shape = parts.shape[index];
  const PartFrame& frame = parts.frame[index];
  Piece& piece = pieces.emplace_back(shape.kind, frame.half, frame.centre, shape.mask);
  if (shape.kind == HULL) {
    piece.shape.vertices = parts.vertices.range(shape.first, shape.count);
    piece.shape.count = shape.count;
  }
  return piece;
}

// Call visit(index, box) for each static part that overlaps `reach` and rises above `ground`, until it returns true.
template <class Visit>
bool any_static(const World& world, const Box& reach, double ground, const Visit& visit) {
  if (world.static_owner.size == 0) return false;
  const int64_t leaves = world.tree.size / 2;
  for (int64_t node = 1; node > 0;) {
    const Box& box = world.tree[node];
    if ((box.high.z > ground) & overlap(box, reach)) {
      if (node < leaves) {
        node *= 2;
        continue;
      }
      if (visit(node - leaves, box)) return true;
    }
    // On to the next sibling, of this node or of the nearest ancestor that has one.
    while (node & 1) node /= 2;
    if (node > 0) ++node;
  }
  return false;
}

// How far a part's surface moves for each radian that it turns about the vertical through its centre. Knowing that a
// round robot's does not move at all lets it turn beside a wall without hundreds of small advances.
double turning_radius(const Piece& piece) {
  const Convex& shape = piece.shape;
  if (shape.kind == SPHERE) return 0;
  const bool round = (shape.kind == CYLINDER || shape.kind == CAPSULE) && is_zero(piece.spin);
  return norm(shape.half) * (round ? std::min(1.0, 2 * norm_xy(shape.rotation.z)) : 1);
}

}  // namespace

Box swept_box(const KitBounds& bounds, const Body& body) {
  return swept_box(rest_box(bounds, body.position, matrix(body.orientation)), bounds, body);
}

double ground_of(const World& world, const Body& body) {
  const Mat rotation = matrix(body.orientation);
  return ground_of(world, body, rotation, rest_box(bounds_of(world, body.row), body.position, rotation));
}

bool near_statics(const World& world, const Box& reach, double ground) {
  return any_static(world, reach, ground, [](int64_t, const Box&) { return true; });
}

void Collider::place(const Body& body, Cut& out) const {
  const KitBounds& bounds = bounds_of(world_, body.row);
  out.rotation = matrix(body.orientation);
  out.rest = rest_box(bounds, body.position, out.rotation);
  out.swept = swept_box(out.rest, bounds, body);
  out.flat = world_.collision_mode[body.row] == FLAT;
  out.robot = world_.drive[body.row] != NO_DRIVE;
  out.ground = ground_of(world_, body, out.rotation, out.rest);
}

void Collider::cut(const Body& body, Cut& out) const {
  const KitRange range = world_.kit_range[world_.kit[body.row]];
  const PartFrame* frames = world_.parts.frame.range(range.first, range.count);
  const Mat& rotation = out.rotation;
  const Mat spun = matrix_of_rotvec(body.drag.spin);
  const bool flexes = body.flexes();
  out.pieces.clear();
  for (int64_t index = 0; index < range.count; ++index) {
    Piece& piece = add_piece(out.pieces, world_.parts, range.first + index);
    Convex& shape = piece.shape;
    const Vec offset = rotation * shape.centre;
    shape.centre = body.position + offset;
    const Quat own = frames[index].rotation;
    shape.rotation = is_zero(vector_of(own)) ? rotation : rotation * matrix(own);
    shape.stretch = body.stretch;
    piece.owner = body.row;
    piece.shift = body.shift;
    piece.pivot = body.pivot;
    piece.turn = body.turn;
    if (body.bending) {
      piece.slide = rotation * frames[index].slide;
      piece.spin = rotation * frames[index].spin;
    }
    if (flexes) {
      piece.slide = piece.slide + body.drag.slide + (spun * offset - offset);
      piece.spin = piece.spin + body.drag.spin;
      piece.flex = norm(piece.slide) + (shape.kind == SPHERE ? 0 : norm(piece.spin) * norm(shape.half));
    }
    if (body.turn != 0) {
      const double arm = norm_xy(offset + (body.position - body.pivot));
      piece.swing = std::abs(body.turn) * (arm + norm(piece.slide) + turning_radius(piece));
    }
    const Box rest = around(shape.centre, extent(shape.rotation, shape.half));
    const double wide = piece.swing + piece.flex;
    // A body that is seen from above meets all that shares its heights, so a level swing must not add to those.
    const double tilt = flexes ? norm_xy(piece.spin) * norm(shape.half) : 0;
    piece.top = rest.high.z + std::max(piece.slide.z, 0.0) + tilt;
    piece.box = swept(grown(rest, {wide, wide, tilt}), {0, 0, piece.slide.z});
    piece.box = swept(swept(piece.box, body.shift), body.stretch);
    if (out.flat) {
      piece.box.low.z = out.swept.low.z;
      piece.box.high.z = out.swept.high.z;
    }
  }
}

// One sweep of the boxes around two bodies saves one for each pair of their parts.
bool Collider::hulls_miss(const Body& a, const Body& b) const {
  const auto parts = [this](const Body& body) { return world_.kit_range[world_.kit[body.row]].count; };
  if ((parts(a) == 1 && parts(b) == 1) || a.flexes() || b.flexes()) return false;
  const auto hull = [this](const Body& body, const Cut& placed) {
    const KitBounds& bounds = bounds_of(world_, body.row);
    Piece piece(BOX, bounds.half, (placed.rest.low + placed.rest.high) * 0.5, 0);
    piece.shape.rotation = placed.rotation;
    piece.shape.stretch = body.stretch;
    piece.shift = body.shift;
    piece.pivot = body.pivot;
    piece.turn = body.turn;
    if (body.turn != 0) {
      const double radius = upright(body) ? bounds.reach : norm(bounds.centre) + norm(bounds.half);
      piece.swing = std::abs(body.turn) * (norm_xy(body.position - body.pivot) + radius);
    }
    return piece;
  };
  return touch_time(hull(a, a_), hull(b, b_), a_.flat || b_.flat, world_.gap()) == INF;
}

bool Collider::load(const Body& a, const Body& b) {
  place(a, a_);
  place(b, b_);
  if (!overlap(a_.swept, grown(b_.swept, world_.gap()))) return false;
  if (hulls_miss(a, b)) return false;
  cut(a, a_);
  cut(b, b_);
  const auto drop_floor = [](Cut& from, double ground) {
    const auto low = [ground](const Piece& piece) { return piece.top <= ground; };
    if (!from.robot) from.pieces.erase(std::remove_if(from.pieces.begin(), from.pieces.end(), low), from.pieces.end());
  };
  drop_floor(a_, b_.ground);
  drop_floor(b_, a_.ground);
  return !a_.pieces.empty() && !b_.pieces.empty();
}

bool Collider::load_statics(const Body& a) {
  if (world_.static_owner.size == 0) return false;
  place(a, a_);
  b_.pieces.clear();
  b_.flat = false;
  any_static(world_, grown(a_.swept, world_.gap()), a_.ground, [this](int64_t index, const Box& box) {
    Piece& piece = add_piece(b_.pieces, world_.statics, index);
    piece.shape.rotation = matrix(world_.statics.frame[index].rotation);
    piece.box = box;
    const int64_t owner = world_.static_owner[index];
    if (owner < 0 || owner >= world_.rows) throw std::out_of_range("a static part has no owner");
    piece.owner = static_cast<int>(owner);
    return false;
  });
  if (b_.pieces.empty()) return false;
  cut(a, a_);
  return true;
}

double Collider::touch_of(const Piece& other, Wanted wanted) const {
  const Box reach = grown(other.box, world_.gap());
  const bool flat = a_.flat || b_.flat;
  double first = INF;
  if (!overlap(a_.swept, reach)) return first;
  for (const Piece& piece : a_.pieces) {
    if (!(piece.mask & other.mask) || !overlap(piece.box, reach)) continue;
    double time = touch_time(piece, other, flat, world_.margin, std::min(1.0, first));
    if (time == 0 && wanted == Wanted::DEEPENING) time = deepening_time(piece, other, flat);
    first = std::min(first, time);
    if (first == 0 || (wanted == Wanted::ANY && first < INF)) break;
  }
  return first;
}

// The pairs of pieces that may meet, each with the earliest time at which it can.
void Collider::list_candidates() {
  const double gap = world_.gap();
  candidates_.clear();
  for (const Piece& other : b_.pieces) {
    const Box reach = grown(other.box, gap);
    if (!overlap(a_.swept, reach)) continue;
    for (const Piece& piece : a_.pieces) {
      if ((piece.mask & other.mask) && overlap(piece.box, reach)) candidates_.push_back({&piece, &other, 0});
    }
  }
  Vec shift = a_.pieces.front().shift - b_.pieces.front().shift;
  if (a_.flat || b_.flat) shift.z = 0;
  if (candidates_.size() < 2 || !(norm_xy(shift) > 0)) return;

  const double length = norm(shift);
  const Vec along = shift * (1 / length), across = Vec{-shift.y, shift.x, 0} * (1 / norm_xy(shift));
  spans_.clear();
  for (const Piece& piece : a_.pieces) spans_.push_back({piece.span(along), piece.span(across)});
  const Piece* last = nullptr;
  Span ahead{}, aside{};
  for (Candidate& candidate : candidates_) {
    if (candidate.other != last) {
      last = candidate.other;
      ahead = last->span(along);
      aside = last->span(across);
    }
    const auto& [own_ahead, own_aside] = spans_[candidate.piece - a_.pieces.data()];
    const bool passes = std::max(aside.low - own_aside.high, own_aside.low - aside.high) > gap;
    candidate.earliest = passes ? INF : (ahead.low - own_ahead.high - gap) / length;
  }
}

// The likeliest pair goes first. Each other is swept only up to the best hit so far, if it can meet by then.
Hit Collider::first_hit() {
  list_candidates();
  if (candidates_.empty()) return {};
  const auto sooner = [](const Candidate& a, const Candidate& b) { return a.earliest < b.earliest; };
  std::swap(candidates_.front(), *std::min_element(candidates_.begin(), candidates_.end(), sooner));
  Hit first;
  for (const auto& [piece, other, earliest] : candidates_) {
    const double until = std::min(first.time, 1.0);
    if (earliest > until) continue;
    const double time = touch_time(*piece, *other, a_.flat || b_.flat, world_.margin, until);
    if (time < first.time) first = {time, other->owner};
    if (first.time == 0) break;
  }
  return first;
}

bool Collider::touch(const Body& a, const Body& b) {
  const Glance seen = glance(world_, a, b);
  if (seen == Glance::APART) return false;
  if (seen == Glance::BOXES_MEET && fill_their_boxes(world_, a, b)) return true;
  const auto touched = [this](const Piece& other) { return touch_of(other, Wanted::ANY) < INF; };
  return load(a, b) && std::any_of(b_.pieces.begin(), b_.pieces.end(), touched);
}

std::vector<int> Collider::touched_statics(const Body& a) {
  std::vector<int> owners;
  if (!load_statics(a)) return owners;
  for (const Piece& other : b_.pieces) {
    const bool known = std::find(owners.begin(), owners.end(), other.owner) != owners.end();
    if (!known && touch_of(other, Wanted::ANY) < INF) owners.push_back(other.owner);
  }
  return owners;
}

double Collider::first_touch(const Body& a, const Body& b) {
  return glance(world_, a, b) != Glance::APART && load(a, b) ? first_hit().time : INF;
}

// A piece that is touched already blocks only motion that takes the body's centre toward it. The nearest of them also
// excuses all that lies behind its tangent plane: the other triangles of that wall, which the body overlaps too as it
// slides along or slants away.
void Collider::excuse_what_is_left_behind(Vec shift) {
  Convex centre;
  centre.centre = (a_.rest.low + a_.rest.high) * 0.5;
  const auto approached = [shift](Vec normal) { return dot(normal, shift) > 1e-6 * norm(shift); };
  Separation nearest{INF, {}};
  for (size_t index = 0; index < times_.size(); ++index) {
    if (times_[index] > 0) continue;
    const Convex& shape = b_.pieces[index].shape;
    const Separation slab = distance_between(centre, shape, a_.flat || b_.flat);
    const bool outside = slab.distance > TOLERANCE;
    if (!outside || !approached(slab.normal)) times_[index] = INF;
    if (outside && slab.distance < nearest.distance) nearest = slab;
  }
  if (nearest.distance == INF || approached(nearest.normal)) return;
  for (size_t index = 0; index < times_.size(); ++index) {
    const Convex& shape = b_.pieces[index].shape;
    const double start = dot(shape.support(-nearest.normal) - centre.centre, nearest.normal) - shape.rounding();
    if (start >= nearest.distance - TOLERANCE) times_[index] = INF;
  }
}

Hit Collider::first_obstacle(const Body& a, const Body* b) {
  if (!(b ? glance(world_, a, *b) != Glance::APART && load(a, *b) : load_statics(a))) return {};
  if (const Hit hit = first_hit(); hit.time > 0) return hit;

  // A compact robot's turn adds little to a contact, and without it a differential drive could not leave.
  const KitBounds& bounds = bounds_of(world_, a.row);
  const double off = norm_xy(a.position - a.pivot);
  const bool swings = a.flexes() || (a.turn != 0 && bounds.room + 2 * off > (bounds.reach + off) / 2);
  times_.clear();
  for (const Piece& other : b_.pieces) times_.push_back(touch_of(other, swings ? Wanted::DEEPENING : Wanted::FIRST));
  if (!swings) excuse_what_is_left_behind(a.shift);
  Hit first;
  for (size_t index = 0; index < times_.size(); ++index) {
    const Hit hit{times_[index], b_.pieces[index].owner};
    if (hit.time < first.time || (hit.time == first.time && hit.owner < first.owner)) first = hit;
  }
  return first;
}

}  // namespace fleet
