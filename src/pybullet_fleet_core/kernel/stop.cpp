#include "stop.hpp"

#include <cstring>

#include "roles.hpp"
#include "stop_parts.hpp"

namespace fleet {
namespace {

constexpr size_t GRAIN = 1024;

Body planned(const World& world, int row, const Plan& plan) {
  Body body = standing(world, row);
  body.shift = plan.shift;
  body.turn = plan.turn;
  body.bending = laden_bounds(world, row).flex > 0 && !(world.signals[row] & HELD);
  return body;
}

Corridor corridor_of(const World& world, const Body& body, double aside) {
  const KitBounds& bounds = laden_bounds(world, body.row);
  const double reach = upright(body) ? bounds.reach : norm(bounds.centre) + norm(bounds.half);
  const double length = norm_xy(body.shift);
  return {body.position, length > 0 ? Vec{body.shift.x, body.shift.y, 0} * (1 / length) : Vec{}, length,
          reach + bounds.flex + world.gap() / 2 + aside};
}

// Whether static scenery may matter to a body that stays in `box`. It is asked once, to save each sweep a search.
bool among_statics(const World& world, const Body& body, const Box& box) {
  if (body.shift.z != 0 || world.velocity[body.row].z != 0) return true;
  if (!near_statics(world, box)) return false;
  double ground = INF;
  with_cargo(world, body, [&](const Body& part) { ground = std::min(ground, ground_of(world, part)); });
  return near_statics(world, grown(box, world.gap()), ground);
}

Hit first_obstacle(const World& world, Collider& collider, const Body& body, int other) {
  Hit first;
  if (!body.moves()) return first;
  with_cargo(world, body, [&](const Body& ours) {
    if (other < 0) {
      const Hit hit = collider.first_obstacle(ours, nullptr);
      if (hit.time < first.time || (hit.time == first.time && hit.owner < first.owner)) first = hit;
      return;
    }
    with_cargo(world, standing(world, other), [&](const Body& theirs) {
      if (const double time = collider.first_obstacle(ours, &theirs).time; time < first.time) first = {time, other};
    });
  });
  return first;
}

}  // namespace

void ProtectiveStop::Limit::lower_to(double distance, int row) {
  // The last millimetre is below the precision of a sweep, and a robot would creep at it for ever.
  if (distance < REACHED) distance = 0;
  if (distance < free || (distance == free && row < blocker)) *this = {distance, row};
}

void ProtectiveStop::mark_out(const World& world, const Body& body, double aside) {
  boxes_[body.row] = grown(swept_box(laden_bounds(world, body.row), body), world.gap() / 2 + aside);
  corridors_[body.row] = corridor_of(world, body, aside);
}

// Returns whether it has to look out for static scenery.
bool ProtectiveStop::look_ahead(const World& world, int row, const Plan& plan) {
  const Limits& limits = world.limits[row];
  const double stride = norm(plan.shift), speed = norm(world.velocity[row]);
  Intent& intent = intent_of(row) = {};
  if (stride > 0) {
    intent.direction = plan.shift * (1 / stride);
    intent.committed = braking_distance(speed, limits.accel);
    intent.wanted = stride + braking_distance(norm(plan.velocity), limits.accel);
    const double reach = laden_bounds(world, row).reach;
    const double beyond = standoff(world, row, -1) + std::max(LOOKAHEAD * reach, LEAST_LOOKAHEAD);
    intent.lane = std::max(intent.wanted, std::min(plan.leg, intent.wanted + beyond));
    if (world.drive[row] == DIFFERENTIAL && plan.yaw_rate != 0) {
      // It keeps turning while it brakes. With the speed falling evenly, its mean heading is a third of the way round.
      const double bend = (plan.turn + plan.yaw_rate * norm(plan.velocity) / limits.accel) / 3;
      intent.curve = turned(intent.direction, bend) * (intent.wanted + standoff(world, row, -1));
    }
  }
  if (plan.turn != 0) {
    intent.wanted_turn = std::abs(plan.turn) + braking_distance(plan.yaw_rate, limits.angular_accel);
    const double look = std::max(intent.wanted_turn, std::min(plan.angle, intent.wanted_turn + ANGULAR_STANDOFF));
    intent.look_turn = std::copysign(look, plan.turn);
  }
  Body body = planned(world, row, plan);
  body.shift = intent.direction * intent.lane;
  body.turn = intent.look_turn;
  // Under a velocity command, the step that is taken in the end can leave the line of the lane.
  const bool straight = world.control[row] != FOLLOW_TWIST && plan.turn == 0;
  const double aside = straight ? 0 : std::max(speed, norm(plan.velocity)) * world.timestep;
  mark_out(world, body, aside + norm(intent.curve - intent.direction * norm(intent.curve)));
  if (body.bending) any_bending_.store(true, std::memory_order_relaxed);
  active_[row] = body.moves();
  if (!active_[row] || world.role[row] != PLAIN || world.static_owner.size == 0) return false;
  return !straight || among_statics(world, body, boxes_[row]);
}

Corridor ProtectiveStop::corridor(const World& world, int row) const {
  return settled_[row] ? corridor_of(world, standing(world, row), 0) : corridors_[row];
}

// A robot that waits behind something asks the same in each step, and gets the last answer.
Hit ProtectiveStop::obstacle_ahead(const World& world, Collider& collider, const Body& body, int other) {
  const auto plain = [&](int row) { return !world.awake[row] && world.load[row] == UNLADEN; };
  std::unique_ptr<Wait>& wait = waits_[body.row];
  if (other < 0 || body.turn != 0 || !plain(body.row) || !plain(other) || (wait && wait->step == step_)) {
    return first_obstacle(world, collider, body, other);
  }
  const Wait::Question question{body.shift, body.position, world.position[other], body.orientation,
                                world.orientation[other]};
  // By their bits, since the sign of a zero can decide between two corners.
  const bool same = wait && wait->step == step_ - 1 && wait->other == other &&
                    std::memcmp(&wait->question, &question, sizeof question) == 0;
  const Hit hit = same ? Hit{wait->time, other} : first_obstacle(world, collider, body, other);
  if (!(hit.time < INF)) return hit;
  if (!wait) wait = std::make_unique<Wait>();
  *wait = {question, step_, other, hit.time};
  return hit;
}

// When `body` would run into an obstacle as it stands, or into what that is about to cover: the turn that it is in,
// and for a body that turns, its way to a stop. What a body already overlaps of those is past avoiding.
Hit ProtectiveStop::anticipate(const World& world, Collider& collider, const Body& body, int other) {
  Hit first = obstacle_ahead(world, collider, body, other);
  if (other < 0 || !active_[other] || !body.moves()) return first;
  const auto meet = [&](const Body& future) {
    const double time = first_touch(world, collider, body, future, true);
    if (time < first.time) first = {time, other};
  };
  const Intent& intent = intent_of(other);
  if (body.turn != 0 && intent.wanted > 0) {
    Body claim = standing(world, other);
    claim.stretch = intent.direction * intent.wanted;
    meet(claim);
  }
  if (world.yaw_rate[other] != 0) {
    Body under_way = standing(world, other), at_rest = under_way;
    under_way.turn = std::copysign(intent.wanted_turn, world.yaw_rate[other]);
    at_rest.turned = under_way.turn;
    at_rest.orientation = turned(at_rest.orientation, under_way.turn);
    meet(under_way);
    meet(at_rest);
  }
  return first;
}

void ProtectiveStop::brake_for(const World& world, Collider& collider, const Query& query) {
  const int row = query.row;
  Intent& intent = intent_of(row);
  const auto first = [&](Vec shift, double turn) {
    Body body = standing(world, row);
    body.shift = shift;
    body.turn = turn;
    return anticipate(world, collider, body, query.other);
  };
  const bool hidden = query.clear > intent.obstacle &&
                      query.clear - standoff(world, row, query.other) > std::max(intent.shift.free, REACHED);
  if (intent.lane > 0 && query.clear <= intent.lane && !hidden) {
    if (const Hit hit = first(intent.direction * intent.lane, 0); hit.time < INF) {
      intent.shift.lower_to(hit.time * intent.lane - standoff(world, row, hit.owner), hit.owner);
      intent.obstacle = std::min(intent.obstacle, hit.time * intent.lane + LANE_OVERRUN);
    }
  }
  if (!is_zero(intent.curve)) {
    if (const Hit hit = first(intent.curve, 0); hit.time < INF) {
      intent.shift.lower_to(hit.time * norm(intent.curve) - standoff(world, row, hit.owner), hit.owner);
    }
  }
  if (intent.look_turn != 0) {
    if (const Hit hit = first({}, intent.look_turn); hit.time < INF) {
      intent.turn.lower_to(hit.time * std::abs(intent.look_turn) - ANGULAR_STANDOFF, hit.owner);
    }
  }
}

// Each robot takes what is nearest first, since that hides most of what lies behind it.
void ProtectiveStop::brake_for_obstacles(const World& world, const std::vector<int>& active) {
  parallel_for(active.size(), SWEEP_GRAIN, world.threads, [&](size_t begin, size_t end, size_t) {
    Collider collider(world);
    for (size_t index = begin; index < end; ++index) {
      const int row = active[index];
      const auto first = queries_.begin() + by_robot_.starts()[index];
      const auto last = queries_.begin() + by_robot_.starts()[index + 1];
      std::sort(first, last, [](const Query& a, const Query& b) {
        return std::pair(a.clear, a.other) < std::pair(b.clear, b.other);
      });
      for (auto query = first; query != last; ++query) brake_for(world, collider, *query);
      intent_of(row).lane = std::min(intent_of(row).lane, intent_of(row).obstacle);
      corridors_[row].length = std::min(corridors_[row].length, intent_of(row).lane);
    }
  });
}

// Each body ends up either following its plan or standing, so a plan is safe if it is safe in both cases.
// Where two plans are unsafe only together, a body that bends is named, and otherwise the higher row.
std::vector<ProtectiveStop::Query> ProtectiveStop::unsafe_plans(const World& world, const Plan* plans) {
  std::vector<Query> unsafe = ask_all(world, queries_, verdicts_, [&](Collider& collider, Query query, auto& found) {
    const Plan& plan = plans[query.row];
    if (is_zero(plan.shift) && plan.turn == 0 && !any_bending_) return;
    if (query.other >= 0 && corridors_[query.row].keeps_from(corridor(world, query.other), norm_xy(plan.shift))) return;
    const Hit hit = first_obstacle(world, collider, planned(world, query.row, plan), query.other);
    if (hit.time != INF) found.push_back({query.row, hit.owner});
  });
  std::vector<uint8_t> stands(world.rows);
  for (const Query& query : unsafe) stands[query.row] = 1;
  ask_all(world, rivals_.all(), verdicts_, [&](Collider& collider, Pair pair, auto& found) {
    const double strides = norm_xy(plans[pair.low].shift) + norm_xy(plans[pair.high].shift);
    if (corridors_[pair.low].keeps_from(corridors_[pair.high], strides)) return;
    const Body a = planned(world, pair.low, plans[pair.low]), b = planned(world, pair.high, plans[pair.high]);
    const bool going = !stands[a.row] && !stands[b.row] && a.moves() && b.moves();
    if (!going || !(first_touch(world, collider, a, b, true) < INF)) return;
    found.push_back(a.bending && !b.bending ? Query{a.row, b.row} : Query{b.row, a.row});
  });
  unsafe.insert(unsafe.end(), verdicts_.all().begin(), verdicts_.all().end());
  // The lowest blocker comes last, and so is the one that is kept.
  std::sort(unsafe.begin(), unsafe.end(), [](Query a, Query b) { return a.other > b.other; });
  return unsafe;
}

void ProtectiveStop::hold_back(const World& world, Plan* plans) {
  // Joints give way first, so that a robot whose arm is held can still drive.
  for (const auto [row, blocker, clear] : any_bending_ ? unsafe_plans(world, plans) : std::vector<Query>{}) {
    if (!(laden_bounds(world, row).flex > 0) || world.drained(row)) continue;
    world.signals[row] |= HELD;
    world.blocker[row] = blocker;
  }
  for (const auto [row, blocker, clear] : unsafe_plans(world, plans)) {
    const Limits& limits = world.limits[row];
    const double slack = world.timestep * (1 + 1e-9);
    const bool hard = norm(world.velocity[row]) > limits.accel * slack ||
                      std::abs(world.yaw_rate[row]) > limits.angular_accel * slack;
    world.blocker[row] = blocker;
    world.signals[row] |= hard ? HELD | HARD_STOP : HELD;
    plans[row] = {};
  }
}

void ProtectiveStop::list_queries(const World& world, const std::vector<Pair>& pairs, size_t robots) {
  const size_t shares = share_count(pairs.size(), GRAIN, world.threads);
  rivals_.reset(shares);
  unsorted_.reset(shares);
  parallel_for(pairs.size(), GRAIN, world.threads, [&](size_t begin, size_t end, size_t share) {
    std::vector<Query>& queries = unsorted_.piece(share);
    for (size_t index = begin; index < end; ++index) {
      const auto [low, high] = pairs[index];
      const Corridor lower = corridor(world, low), higher = corridor(world, high);
      // The box around a long, slanting lane is mostly empty.
      if (lower.passes_by(higher) || higher.passes_by(lower)) continue;
      const bool low_heeds = active_[low] && heeds(world, low, high);
      const bool high_heeds = active_[high] && heeds(world, high, low);
      if (low_heeds && high_heeds) rivals_.piece(share).push_back({low, high});
      // NaN, which only corrupt arrays give, could not be sorted.
      if (low_heeds) queries.push_back({low, high, std::max(0.0, lower.clear_run(higher))});
      if (high_heeds) queries.push_back({high, low, std::max(0.0, higher.clear_run(lower))});
    }
  });
  rivals_.join();
  std::vector<Query>& unsorted = unsorted_.join();
  for (const int row : near_statics_.all()) unsorted.push_back({row, -1});
  robot_of_.resize(unsorted.size());
  parallel_for(unsorted.size(), 16 * GRAIN, world.threads, [&](size_t begin, size_t end, size_t) {
    for (size_t index = begin; index < end; ++index) robot_of_[index] = places_[unsorted[index].row];
  });
  queries_.resize(unsorted.size());
  by_robot_.sort(robot_of_, robots, world.threads, [&](size_t index, uint32_t at) { queries_[at] = unsorted[index]; });
}

void ProtectiveStop::protect(const World& world, const std::vector<int>& loose, const Settled& settled,
                             const std::vector<int>& active, int64_t step, Plan* plans) {
  boxes_.resize(world.rows);
  corridors_.resize(world.rows);
  intents_.resize(active.size());
  waits_.resize(world.rows);
  places_.resize(world.rows);
  active_.assign(world.rows, 0);
  settled_ = settled.present.data();
  step_ = step;
  any_bending_ = false;
  near_statics_.collect(active.size(), GRAIN, world.threads, [&](size_t begin, size_t end, std::vector<int>& found) {
    for (size_t index = begin; index < end; ++index) {
      const int row = active[index];
      places_[row] = static_cast<uint32_t>(index);
      if (world.kit[row] >= 0 && world.load[row] != STOWED && look_ahead(world, row, plans[row])) found.push_back(row);
    }
  });
  parallel_each(loose, 4 * GRAIN, world.threads, [&](int row) {
    if (!active_[row]) mark_out(world, standing(world, row), 0);
  });
  list_queries(world, broad_phase_.pairs(loose, boxes_.data(), active_.data(), settled, world.threads), active.size());

  brake_for_obstacles(world, active);
  give_way(world);
  parallel_each(active, 2 * GRAIN, world.threads, [&](int row) {
    const Intent& intent = intent_of(row);
    if (active_[row] && intent.wanted_turn > intent.turn.free) {
      restrain_turn(world, row, intent.turn.free, plans[row]);
      world.blocker[row] = intent.turn.blocker;
    }
    if (active_[row] && intent.wanted > intent.shift.free) {
      restrain_shift(world, row, intent.shift.free, plans[row]);
      world.blocker[row] = intent.shift.blocker;
    }
    bend_to_arc(world, row, plans[row]);
  });
  hold_back(world, plans);
}

}  // namespace fleet
