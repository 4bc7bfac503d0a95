#include "stepper.hpp"

#include <new>

#include "battery.hpp"
#include "roles.hpp"

namespace fleet {
namespace {

constexpr size_t ROW_GRAIN = 1024, QUERY_GRAIN = 512;
// So many rows are planned before any is applied. In short loops the processor works on several at once.
constexpr size_t BATCH = 32;
// How many pairs ahead of its test a pair is fetched from memory.
constexpr size_t AHEAD = 4;

bool any_set(const uint8_t* flags, int count) {
  uint8_t any = 0;
  for (int index = 0; index < count; ++index) any |= flags[index];
  return any != 0;
}

// What find(collider, item, found) puts into `found` for each item, computed on all threads.
template <class Item, class Find>
const std::vector<int64_t>& find_all(const World& world, const std::vector<Item>& items, Collected<int64_t>& keys,
                                     const Find& find) {
  return keys.collect(items.size(), QUERY_GRAIN, world.threads, [&](size_t begin, size_t end, auto& found) {
    Collider collider(world);
    for (size_t index = begin; index < end; ++index) find(collider, items[index], found);
  });
}

}  // namespace

inline Body Stepper::body_of(const World& world, int row) const {
  const Trace& trace = traces_[row];
  Body body(row, trace.position, trace.slides ? world.orientation[row] : orientations_[row]);
  body.shift = trace.shift;
  body.turn = trace.turn;
  body.bending = trace.bending;
  if (trace.carried) {
    body.pivot = rides_[row].pivot;
    body.drag = rides_[row].drag;
  }
  return body;
}

inline void Stepper::prefetch(const World& world, int row) const {
  __builtin_prefetch(&traces_[row]);
  __builtin_prefetch(&world.orientation[row]);
  __builtin_prefetch(&world.kit[row]);
}

// Before the row's new pose is written. Field by field, since a copy of what has only just been written stalls.
inline void Stepper::record(const World& world, int row, const Plan& step, const Ride* ride) {
  const KitBounds& bounds = bounds_of(world, row);
  const bool bending = bounds.flex > 0 && !(world.signals[row] & HELD);
  const bool slides = !ride && !bending && step.turn == 0 && !is_zero(step.shift);
  const Vec position = world.position[row];
  Trace& trace = traces_[row];
  trace.position = position;
  trace.shift = step.shift;
  trace.turn = step.turn;
  trace.bending = bending;
  trace.carried = ride != nullptr;
  trace.slides = slides;
  if (slides) {
    const Box rest = rest_box(bounds, position, matrix(world.orientation[row]));
    boxes_[row] = grown(swept(rest, step.shift), world.gap() / 2);
    moves_[row] = true;
    return;
  }
  orientations_[row] = world.orientation[row];
  if (ride) rides_[row] = *ride;
  const Body body = body_of(world, row);
  boxes_[row] = grown(swept_box(bounds, body), world.gap() / 2);
  moves_[row] = body.moves();
}

void Stepper::resize(const World& world) {
  size_t known = traces_.size();
  if (known > static_cast<size_t>(world.rows)) {
    known = 0;
    contacts_ = {};
  }
  traces_.resize(world.rows);
  orientations_.resize(world.rows);
  boxes_.resize(world.rows);
  std::fill(world.awake + known, world.awake + world.rows, 1);
}

Plan Stepper::plan(const World& world, int row) const {
  world.blocker[row] = -1;
  return plan_step(world, row, zones_.intruder(row));
}

[[gnu::flatten]] void Stepper::advance(const World& shared, const int* rows, const int* end) {
  // A copy, so that the compiler need not read its pointers again after each byte that is stored.
  const World world = shared;
  Plan steps[BATCH];
  for (size_t count; (count = std::min<size_t>(BATCH, end - rows)) > 0; rows += count) {
    for (size_t index = 0; index < count; ++index) {
      const int row = rows[index];
      prefetch(world, row);
      __builtin_prefetch(&boxes_[row].high);
      __builtin_prefetch(&world.odometer[row]);
      // In place, for the same reason as in `record`.
      Plan& step = *new (&steps[index]) Plan(world.stop ? Plan(plans_[row]) : plan(world, row));
      if (!world.stop) bend_to_arc(world, row, step);
    }
    for (size_t index = 0; index < count; ++index) {
      const int row = rows[index];
      if (world.kit[row] >= 0) {
        record(world, row, steps[index], nullptr);
        world.awake[row] |= moves_[row];
      }
      apply_step(world, row, steps[index]);
    }
  }
}

void Stepper::drive(const World& world) {
  const std::vector<int>& active = census_.active();
  if (world.stop) {
    plans_.resize(world.rows);
    parallel_each(active, ROW_GRAIN, world.threads, [&](int row) { plans_[row] = plan(world, row); });
    stop_.protect(world, census_.loose(), census_.settled(), active, steps_, plans_.data());
  }
  parallel_for(active.size(), ROW_GRAIN, world.threads, [&](size_t begin, size_t end, size_t) {
    advance(world, active.data() + begin, active.data() + end);
  });
}

int Stepper::move(World& world) {
  ++steps_;
  cargo_.survey(world);
  if (traces_.size() != static_cast<size_t>(world.rows)) resize(world);
  std::fill_n(world.signals, world.rows, 0);
  moves_.assign(world.rows, 0);
  census_.take(world, boxes_.data());
  parallel_each(census_.woken(), ROW_GRAIN, world.threads, [&](int row) { record(world, row, {}, nullptr); });
  const std::vector<int>& active = census_.active();
  zones_.survey(world, active);
  if (!active.empty()) drive(world);
  cargo_.follow(world, [&](int row, const Plan& step, Vec pivot, const Drag& drag) {
    if (world.kit[row] < 0) return;
    rides_.resize(world.rows);
    const Ride ride{pivot, drag};
    record(world, row, step, &ride);
    world.awake[row] = 1;
  });
  update_batteries(world, cargo_.masses());
  if (active.empty() || !any_set(world.signals, world.rows)) return 0;
  return static_cast<int>(std::count_if(active.begin(), active.end(), [&](int row) { return world.signals[row]; }));
}

void Stepper::wrap_loads(const World& world) {
  outer_boxes_.resize(world.rows);
  any_awake_.resize(world.rows);
  parallel_each(census_.loose(), 4 * ROW_GRAIN, world.threads, [&](int row) {
    Box box = boxes_[row];
    bool awake = false;
    for_load(world, row, [&](int member) {
      box = joined(box, boxes_[member]);
      awake |= world.awake[member] != 0;
    });
    outer_boxes_[row] = box;
    any_awake_[row] = awake;
  });
}

void Stepper::collide_with_statics(const World& world, const Box* boxes, const uint8_t* awake) {
  contacts_.add(find_all(world, census_.loose(), found_, [&](Collider& collider, int row, auto& found) {
    if (!awake[row] || !near_statics(world, boxes[row])) return;
    for_load(world, row, [&](int member) {
      if (!world.awake[member] || world.role[member] == FIXTURE) return;
      for (const int owner : collider.touched_statics(body_of(world, member))) found.push_back(key_of(member, owner));
    });
  }));
}

void Stepper::collide_bodies(const World& world, const Box* boxes, const uint8_t* awake) {
  const std::vector<Pair>& pairs = broad_phase_.pairs(census_.loose(), boxes, awake, census_.settled(), world.threads);
  const bool laden = cargo_.any_stowed();
  contacts_.add(find_all(world, pairs, found_, [&](Collider& collider, const Pair& pair, auto& found) {
    const Pair coming = pairs[std::min(static_cast<size_t>(&pair - pairs.data()) + AHEAD, pairs.size() - 1)];
    for (const int row : {coming.low, coming.high}) {
      prefetch(world, row);
      __builtin_prefetch(&orientations_[row]);
      __builtin_prefetch(&world.carrier[row]);
    }
    const auto test = [&](int a, int b) {
      const Body low = body_of(world, std::min(a, b)), high = body_of(world, std::max(a, b));
      if (!exempt(world, a, b) && collider.touch(low, high)) found.push_back(key_of(a, b));
    };
    if (!laden) return test(pair.low, pair.high);
    for_load(world, pair.low, [&](int a) {
      for_load(world, pair.high, [&](int b) {
        if ((world.awake[a] | world.awake[b]) && overlap(boxes_[a], boxes_[b])) test(a, b);
      });
    });
  }));
}

bool Stepper::collide(const World& world) {
  if (!any_set(world.awake, world.rows)) return world.rows == 0;
  // A robot and its cargo go through the broad phase as one.
  const bool laden = cargo_.any_stowed();
  if (laden) wrap_loads(world);
  const Box* boxes = laden ? outer_boxes_.data() : boxes_.data();
  const uint8_t* awake = laden ? any_awake_.data() : world.awake;
  contacts_.drop(world.awake, world.threads);
  if (world.static_owner.size > 0) collide_with_statics(world, boxes, awake);
  collide_bodies(world, boxes, awake);
  contacts_.sort(world.rows, world.threads);
  // What moved stays awake for one more step, since a contact on its way may not last to where it now stands.
  std::copy(moves_.begin(), moves_.end(), world.awake);
  return true;
}

}  // namespace fleet
