#include "stepper.hpp"

#include "battery.hpp"
#include "parallel.hpp"
#include "roles.hpp"

namespace fleet {
namespace {

constexpr size_t ROW_GRAIN = 2048, QUERY_GRAIN = 512;

int64_t key_of(int a, int b) { return int64_t{std::min(a, b)} << 32 | std::max(a, b); }

// Appends to `keys` what find(collider, item, found) puts into `found` for each item, computed on all threads.
template <class Item, class Find>
void find_all(const World& world, const std::vector<Item>& items, std::vector<int64_t>& keys, const Find& find) {
  std::vector<std::vector<int64_t>> others(world.threads - 1);
  parallel_for(items.size(), QUERY_GRAIN, world.threads, [&](size_t begin, size_t end, size_t share) {
    Collider collider(world);
    for (size_t index = begin; index < end; ++index) find(collider, items[index], share ? others[share - 1] : keys);
  });
  for (const auto& found : others) keys.insert(keys.end(), found.begin(), found.end());
}

}  // namespace

// Field by field, since a copy of a whole body that has only just been written stalls the processor.
void Stepper::record(const World& world, int row, const Plan& step, Vec pivot, const Drag& drag) {
  const KitBounds& bounds = bounds_of(world, row);
  Body& body = bodies_[row];
  body.row = row;
  body.position = world.position[row];
  body.orientation = world.orientation[row];
  body.shift = step.shift;
  body.turn = step.turn;
  body.pivot = pivot;
  body.drag = drag;
  body.bending = bounds.flex > 0 && !(world.signals[row] & HELD);
  boxes_[row] = grown(swept_box(bounds, body), world.gap() / 2);
}

void Stepper::resize(const World& world) {
  size_t known = bodies_.size();
  if (known > static_cast<size_t>(world.rows)) {
    known = 0;
    touching_.clear();
    settled_.rows.clear();
  }
  plans_.resize(world.rows);
  bodies_.resize(world.rows);
  boxes_.resize(world.rows);
  settled_.present.resize(world.rows);
  settled_.boxes = boxes_.data();
  for (int row = static_cast<int>(known); row < world.rows; ++row) {
    bodies_[row].row = row;
    world.awake[row] = 1;
  }
}

void Stepper::survey(const World& world) {
  if (bodies_.size() != static_cast<size_t>(world.rows)) resize(world);
  std::fill_n(world.signals, world.rows, 0);
  // Settling costs about as much for each row as leaving it loose for a step, so it waits until that has paid for it.
  const bool settle = missed_ > settled_.rows.size();
  if (settle) {
    settled_.rows.clear();
    ++settled_.version;
    missed_ = 0;
  }
  loose_.clear();
  unstowed_.clear();
  active_.clear();
  // A copy, so that the compiler need not read its pointers again after each byte that is stored.
  const World w = world;
  uint8_t* present = settled_.present.data();
  for (int row = 0; row < w.rows; ++row) {
    const bool solid = w.kit[row] >= 0;
    const bool active = (w.control[row] | w.flexing[row]) || w.blocker[row] >= 0 || w.yaw_rate[row] != 0 ||
                        !is_zero(w.velocity[row]);
    const bool rests = solid && !active && !w.awake[row] && w.carrier[row] < 0 && w.load[row] == UNLADEN;
    if (rests && settle) settled_.rows.push_back(row);
    present[row] = rests && (settle || present[row]);
    if (active) active_.push_back(row);
    if (!solid || present[row]) continue;
    if (!active && w.awake[row]) record(world, row, {}, w.position[row], {});
    missed_ += rests;
    loose_.push_back(row);
    if (w.load[row] != STOWED) unstowed_.push_back(row);
  }
}

int Stepper::move(World& world) {
  cargo_.survey(world);
  survey(world);
  zones_.survey(world, active_);
  const auto for_active = [&](const auto& work) {
    parallel_for(active_.size(), ROW_GRAIN, world.threads, [&](size_t begin, size_t end, size_t) {
      for (size_t index = begin; index < end; ++index) work(active_[index]);
    });
  };
  const auto plan = [&](int row) {
    world.blocker[row] = -1;
    return plan_step(world, row, zones_.intruder(row));
  };
  const auto apply = [&](int row, const Plan& step) {
    if (world.kit[row] >= 0) {
      record(world, row, step, world.position[row], {});
      world.awake[row] |= bodies_[row].moves();
    }
    apply_step(world, row, step);
  };

  if (world.stop && !active_.empty()) {
    for_active([&](int row) { plans_[row] = plan(row); });
    stop_.protect(world, unstowed_, settled_, active_, plans_.data());
    for_active([&](int row) { apply(row, plans_[row]); });
  } else {
    for_active([&](int row) {
      Plan step = plan(row);
      bend_to_arc(world, row, step);
      apply(row, step);
    });
  }
  cargo_.follow(world, [&](int row, const Plan& step, Vec pivot, const Drag& drag) {
    if (world.kit[row] < 0) return;
    record(world, row, step, pivot, drag);
    world.awake[row] = 1;
  });
  update_batteries(world, cargo_.masses());
  return static_cast<int>(std::count_if(active_.begin(), active_.end(), [&](int row) { return world.signals[row]; }));
}

void Stepper::wrap_loads(const World& world) {
  outer_boxes_.resize(world.rows);
  any_awake_.resize(world.rows);
  for (const int row : unstowed_) {
    Box box = boxes_[row];
    bool awake = false;
    for_load(world, row, [&](int member) {
      box = joined(box, boxes_[member]);
      awake |= world.awake[member] != 0;
    });
    outer_boxes_[row] = box;
    any_awake_[row] = awake;
  }
}

void Stepper::collide_with_statics(const World& world, const Box* boxes, const uint8_t* awake) {
  find_all(world, unstowed_, touching_, [&](Collider& collider, int row, std::vector<int64_t>& found) {
    if (!awake[row] || !near_statics(world, boxes[row])) return;
    for_load(world, row, [&](int member) {
      if (!world.awake[member] || world.role[member] == FIXTURE) return;
      for (const int owner : collider.touched_statics(bodies_[member])) found.push_back(key_of(member, owner));
    });
  });
}

void Stepper::collide_bodies(const World& world, const Box* boxes, const uint8_t* awake) {
  const std::vector<Pair>& pairs = broad_phase_.pairs(unstowed_, boxes, awake, settled_);
  find_all(world, pairs, touching_, [&](Collider& collider, Pair pair, std::vector<int64_t>& found) {
    for_load(world, pair.low, [&](int a) {
      for_load(world, pair.high, [&](int b) {
        if (!(world.awake[a] | world.awake[b]) || !overlap(boxes_[a], boxes_[b]) || exempt(world, a, b)) return;
        if (collider.touch(bodies_[std::min(a, b)], bodies_[std::max(a, b)])) found.push_back(key_of(a, b));
      });
    });
  });
}

const std::vector<int64_t>& Stepper::collide(const World& world) {
  const auto stale = [&](int64_t key) { return world.awake[key >> 32] || world.awake[key & 0xFFFFFFFF]; };
  touching_.erase(std::remove_if(touching_.begin(), touching_.end(), stale), touching_.end());
  awake_.clear();
  for (const int row : loose_) {
    if (world.awake[row]) awake_.push_back(row);
  }
  if (!awake_.empty()) {
    // A robot and its cargo go through the broad phase as one.
    const bool laden = unstowed_.size() < loose_.size();
    if (laden) wrap_loads(world);
    const Box* boxes = laden ? outer_boxes_.data() : boxes_.data();
    const uint8_t* awake = laden ? any_awake_.data() : world.awake;
    if (world.static_owner.size > 0) collide_with_statics(world, boxes, awake);
    collide_bodies(world, boxes, awake);
    std::sort(touching_.begin(), touching_.end());
  }
  // What moved stays awake for one more step, since a contact on its way may not last to where it now stands.
  std::fill_n(world.awake, world.rows, 0);
  for (const int row : awake_) world.awake[row] = bodies_[row].moves();
  return touching_;
}

}  // namespace fleet
