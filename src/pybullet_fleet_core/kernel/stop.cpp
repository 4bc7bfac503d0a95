#include "stop.hpp"

#include <array>
#include <numeric>

#include "parallel.hpp"
#include "roles.hpp"

namespace fleet {
namespace {

constexpr size_t GRAIN = 512;

double room(const World& world, int row) {
  return row >= 0 && world.drive[row] == DIFFERENTIAL && world.kit[row] >= 0 ? laden_bounds(world, row).room : 0;
}

// Wide enough for either to turn round and leave.
double standoff(const World& world, int a, int b) { return STANDOFF + std::max(room(world, a), room(world, b)); }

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

// With `anew`, objects that touch already are left out.
double first_touch(const World& world, Collider& collider, const Body& a, const Body& b, bool anew) {
  double first = INF;
  with_cargo(world, a, [&](const Body& ours) {
    with_cargo(world, b, [&](const Body& theirs) {
      if (const double time = collider.first_touch(ours, theirs); time > 0 || !anew) first = std::min(first, time);
    });
  });
  return first;
}

// The results of ask(collider, item) for all items, computed on all threads.
template <class Item, class Ask>
auto ask_all(const World& world, const std::vector<Item>& items, const Ask& ask) {
  std::vector<std::invoke_result_t<Ask, Collider&, Item>> answers(items.size());
  parallel_for(items.size(), GRAIN, world.threads, [&](size_t begin, size_t end, size_t) {
    Collider collider(world);
    for (size_t index = begin; index < end; ++index) answers[index] = ask(collider, items[index]);
  });
  return answers;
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

void ProtectiveStop::look_ahead(const World& world, int row, const Plan& plan) {
  const Limits& limits = world.limits[row];
  const double stride = norm(plan.shift), speed = norm(world.velocity[row]);
  Intent& intent = intents_[row] = {};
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
  any_bending_ |= body.bending;
  active_[row] = body.moves();
  if (!active_[row] || world.role[row] != PLAIN || world.static_owner.size == 0) return;
  if (!straight || among_statics(world, body, boxes_[row])) unsorted_.push_back({row, -1});
}

// When `body` would run into an obstacle as it stands, or into what that is about to cover: the turn that it is in,
// and for a body that turns, its way to a stop. What a body already overlaps of those is past avoiding.
Hit ProtectiveStop::anticipate(const World& world, Collider& collider, const Body& body, int other) const {
  Hit first = first_obstacle(world, collider, body, other);
  if (other < 0 || !active_[other] || !body.moves()) return first;
  const auto meet = [&](const Body& future) {
    const double time = first_touch(world, collider, body, future, true);
    if (time < first.time) first = {time, other};
  };
  const Intent& intent = intents_[other];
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
  Intent& intent = intents_[row];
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
  parallel_for(active.size(), GRAIN, world.threads, [&](size_t begin, size_t end, size_t) {
    Collider collider(world);
    for (size_t index = begin; index < end; ++index) {
      const int row = active[index];
      const auto first = queries_.begin() + first_query_[row], last = queries_.begin() + first_query_[row + 1];
      if (first == last) continue;
      std::sort(first, last, [](const Query& a, const Query& b) {
        return std::pair(a.clear, a.other) < std::pair(b.clear, b.other);
      });
      for (auto query = first; query != last; ++query) brake_for(world, collider, *query);
      intents_[row].lane = std::min(intents_[row].lane, intents_[row].obstacle);
    }
  });
  for (const int row : active) corridors_[row].length = std::min(corridors_[row].length, intents_[row].lane);
}

double ProtectiveStop::distance_to(const World& world, Collider& collider, int row, int other, double length) const {
  Body self = standing(world, row), rival = standing(world, other);
  self.shift = intents_[row].direction * intents_[row].lane;
  rival.stretch = intents_[other].direction * length;
  return first_touch(world, collider, self, rival, false) * intents_[row].lane;
}

std::vector<ProtectiveStop::Crossing> ProtectiveStop::find_crossings(const World& world) {
  std::vector<Crossing> crossings = ask_all(world, rivals_, [&](Collider& collider, Pair pair) {
    Crossing crossing{{pair.low, pair.high}, {INF, INF}};
    const double low_lane = intents_[pair.low].lane, high_lane = intents_[pair.high].lane;
    const Corridor &low = corridors_[pair.low], &high = corridors_[pair.high];
    if (low.ends_short_of(high) || high.ends_short_of(low)) return crossing;
    if (low.passes_by(high) || high.passes_by(low)) return crossing;
    if (low_lane > 0 && high_lane > 0) crossing.entry[0] = distance_to(world, collider, pair.low, pair.high, high_lane);
    if (crossing.entry[0] < INF) crossing.entry[1] = distance_to(world, collider, pair.high, pair.low, low_lane);
    return crossing;
  });
  const auto apart = [](const Crossing& crossing) { return !(crossing.entry[1] < INF); };
  crossings.erase(std::remove_if(crossings.begin(), crossings.end(), apart), crossings.end());
  for (const Crossing& crossing : crossings) {
    for (const int side : {0, 1}) {
      Intent& intent = intents_[crossing.row[side]];
      intent.lanes_ahead += crossing.entry[side] > intent.committed;
    }
  }
  return crossings;
}

void ProtectiveStop::give_way(const World& world) {
  const std::vector<Crossing> crossings = find_crossings(world);
  const auto limits = ask_all(world, crossings, [&](Collider& collider, const Crossing& crossing) {
    const auto& [row, entry] = crossing;
    const Intent &low = intents_[row[0]], &high = intents_[row[1]];
    const double gap = standoff(world, row[0], row[1]);
    const double slack[2] = {entry[0] - low.committed, entry[1] - high.committed};
    // First come, first served would let four robots lock a junction, so only one with a clear way out may go first.
    const bool way_out = high.lanes_ahead == 1 && high.shift.free == INF;
    const bool high_due = entry[1] - gap < high.wanted, low_due = entry[0] - gap < low.wanted;
    const int first = way_out && high_due && (!low_due || slack[1] + TIE < slack[0]) ? 1 : 0;
    std::array<double, 2> free{INF, INF};
    for (const int side : {0, 1}) {
      const int other = 1 - side;
      const Intent& rival = intents_[row[other]];
      if (slack[side] <= 0 && slack[other] <= 0) {
        // Neither can keep out of the other's lane, so each keeps out of the other's way to a stop.
        const double claim = std::max(rival.committed, std::min(rival.wanted, rival.shift.free));
        const double distance = distance_to(world, collider, row[side], row[other], claim);
        if (distance > 0) free[side] = distance - gap;
      } else if (slack[side] > 0 && (slack[other] <= 0 || first == other)) {
        free[side] = entry[side] - gap;
      }
    }
    return free;
  });
  for (size_t index = 0; index < crossings.size(); ++index) {
    const auto& row = crossings[index].row;
    for (const int side : {0, 1}) {
      if (limits[index][side] < INF) intents_[row[side]].shift.lower_to(limits[index][side], row[1 - side]);
    }
  }
}

// Each body ends up either following its plan or standing, so a plan is safe if it is safe in both cases.
// Where two plans are unsafe only together, a body that bends is named, and otherwise the higher row.
std::vector<ProtectiveStop::Query> ProtectiveStop::unsafe_plans(const World& world, const Plan* plans) const {
  const auto hits = ask_all(world, queries_, [&](Collider& collider, Query query) {
    const double stride = norm_xy(plans[query.row].shift);
    if (query.other >= 0 && corridors_[query.row].keeps_from(corridors_[query.other], stride)) return Hit{};
    return first_obstacle(world, collider, planned(world, query.row, plans[query.row]), query.other);
  });
  std::vector<Query> unsafe;
  std::vector<uint8_t> stands(world.rows);
  for (size_t index = 0; index < queries_.size(); ++index) {
    if (hits[index].time == INF) continue;
    unsafe.push_back({queries_[index].row, hits[index].owner});
    stands[queries_[index].row] = 1;
  }
  const auto meetings = ask_all(world, rivals_, [&](Collider& collider, Pair pair) {
    const double strides = norm_xy(plans[pair.low].shift) + norm_xy(plans[pair.high].shift);
    if (corridors_[pair.low].keeps_from(corridors_[pair.high], strides)) return Query{-1, -1};
    const Body a = planned(world, pair.low, plans[pair.low]), b = planned(world, pair.high, plans[pair.high]);
    const bool going = !stands[a.row] && !stands[b.row] && a.moves() && b.moves();
    const double time = going ? first_touch(world, collider, a, b, true) : INF;
    if (!(time < INF)) return Query{-1, -1};
    return a.bending && !b.bending ? Query{a.row, b.row} : Query{b.row, a.row};
  });
  std::copy_if(meetings.begin(), meetings.end(), std::back_inserter(unsafe), [](Query one) { return one.row >= 0; });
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

void ProtectiveStop::list_queries(const World& world, const std::vector<Pair>& pairs, const Settled& settled) {
  rivals_.clear();
  for (const auto [low, high] : pairs) {
    for (const int row : {low, high}) {
      if (settled.present[row]) corridors_[row] = corridor_of(world, standing(world, row), 0);
    }
    // The box around a long, slanting lane is mostly empty.
    if (corridors_[low].passes_by(corridors_[high]) || corridors_[high].passes_by(corridors_[low])) continue;
    const bool low_heeds = active_[low] && heeds(world, low, high);
    const bool high_heeds = active_[high] && heeds(world, high, low);
    if (low_heeds && high_heeds) rivals_.push_back({low, high});
    // NaN, which only corrupt arrays give, could not be sorted.
    if (low_heeds) unsorted_.push_back({low, high, std::max(0.0, corridors_[low].clear_run(corridors_[high]))});
    if (high_heeds) unsorted_.push_back({high, low, std::max(0.0, corridors_[high].clear_run(corridors_[low]))});
  }
  first_query_.assign(world.rows + 2, 0);
  for (const Query& query : unsorted_) ++first_query_[query.row + 2];
  std::partial_sum(first_query_.begin(), first_query_.end(), first_query_.begin());
  queries_.resize(unsorted_.size());
  for (const Query& query : unsorted_) queries_[first_query_[query.row + 1]++] = query;
}

void ProtectiveStop::protect(const World& world, const std::vector<int>& loose, const Settled& settled,
                             const std::vector<int>& active, Plan* plans) {
  boxes_.resize(world.rows);
  corridors_.resize(world.rows);
  intents_.resize(world.rows);
  active_.assign(world.rows, 0);
  unsorted_.clear();
  any_bending_ = false;
  for (const int row : active) {
    if (world.kit[row] >= 0 && world.load[row] != STOWED) look_ahead(world, row, plans[row]);
  }
  for (const int row : loose) {
    if (!active_[row]) mark_out(world, standing(world, row), 0);
  }
  list_queries(world, broad_phase_.pairs(loose, boxes_.data(), active_.data(), settled), settled);

  brake_for_obstacles(world, active);
  give_way(world);
  for (const int row : active) {
    const Intent& intent = intents_[row];
    if (active_[row] && intent.wanted_turn > intent.turn.free) {
      restrain_turn(world, row, intent.turn.free, plans[row]);
      world.blocker[row] = intent.turn.blocker;
    }
    if (active_[row] && intent.wanted > intent.shift.free) {
      restrain_shift(world, row, intent.shift.free, plans[row]);
      world.blocker[row] = intent.shift.blocker;
    }
    bend_to_arc(world, row, plans[row]);
  }
  hold_back(world, plans);
}

}  // namespace fleet
