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

void Stepper::record(const World& world, const Body& body) {
  bodies_[body.row] = body;
  boxes_[body.row] = grown(swept_box(bounds_of(world, body.row), body), world.gap() / 2);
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
  std::fill(world.awake + known, world.awake + world.rows, 1);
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
  for (int row = 0; row < world.rows; ++row) {
    const bool solid = world.kit[row] >= 0;
    const bool active = world.control[row] != IDLE || !is_zero(world.velocity[row]) || world.yaw_rate[row] != 0 ||
                        world.blocker[row] >= 0 || world.flexing[row];
    if (active) {
      active_.push_back(row);
    } else if (solid && world.awake[row]) {
      record(world, standing(world, row));
    }
    const bool rests = solid && !active && !world.awake[row] && world.carrier[row] < 0 && world.load[row] == UNLADEN;
    if (rests && settle) settled_.rows.push_back(row);
    settled_.present[row] = rests && (settle || settled_.present[row]);
    if (!solid || settled_.present[row]) continue;
    missed_ += rests;
    loose_.push_back(row);
    if (world.load[row] != STOWED) unstowed_.push_back(row);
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
      Body body = planned(world, row, step);
      body.bending &= bounds_of(world, row).flex > 0;
      record(world, body);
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
  cargo_.follow(world, [&](const Body& body) {
    if (world.kit[body.row] < 0) return;
    record(world, body);
    world.awake[body.row] = 1;
  });
  update_batteries(world, cargo_.masses());
  return static_cast<int>(std::count_if(active_.begin(), active_.end(), [&](int row) { return world.signals[row]; }));
}

void Stepper::collide_with_statics(const World& world) {
  find_all(world, awake_, touching_, [&](Collider& collider, int row, std::vector<int64_t>& found) {
    if (world.role[row] == FIXTURE) return;
    for (const int owner : collider.touched_statics(bodies_[row])) found.push_back(key_of(row, owner));
  });
}

void Stepper::collide_bodies(const World& world) {
  const std::vector<Pair>& pairs = broad_phase_.pairs(loose_, boxes_.data(), world.awake, settled_);
  find_all(world, pairs, touching_, [&](Collider& collider, Pair pair, std::vector<int64_t>& found) {
    if (exempt(world, pair.low, pair.high)) return;
    if (collider.touch(bodies_[pair.low], bodies_[pair.high])) found.push_back(key_of(pair.low, pair.high));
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
    if (world.static_owner.size > 0) collide_with_statics(world);
    collide_bodies(world);
    std::sort(touching_.begin(), touching_.end());
  }
  // What moved stays awake for one more step, since a contact on its way may not last to where it now stands.
  std::fill_n(world.awake, world.rows, 0);
  for (const int row : awake_) world.awake[row] = bodies_[row].moves();
  return touching_;
}

}  // namespace fleet
