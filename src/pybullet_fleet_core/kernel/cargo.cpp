#include "cargo.hpp"

#include "roles.hpp"

namespace fleet {
namespace {

constexpr int BLOCK = 64;

bool none_carried(const int32_t* carriers) {
  int32_t common = -1;
  for (int index = 0; index < BLOCK; ++index) common &= carriers[index];
  return common == -1;
}

}  // namespace

void Cargo::survey(World& world) {
  for (const Item& item : items_) {
    load_[item.row] = load_[item.carrier] = UNLADEN;
    masses_[item.carrier] = 0;
  }
  items_.clear();
  loads_.clear();
  load_.resize(world.rows, UNLADEN);
  masses_.resize(world.rows);
  next_stowed_.resize(world.rows);
  for (int row = 0; row < world.rows; ++row) {
    while (row % BLOCK == 0 && row + BLOCK < world.rows && none_carried(world.carrier + row)) row += BLOCK;
    // A lift's load is raised with its cabin, outside the kernel.
    const int carrier = carrier_of(world, row);
    if (carrier < 0 || world.drive[carrier] == NO_DRIVE) continue;
    items_.push_back({row, carrier, world.position[carrier], world.yaw[carrier]});
    masses_[carrier] += world.mass[row];
    const bool passive = world.drive[row] == NO_DRIVE && !world.flexing[row];
    if (passive && world.kit[row] >= 0 && world.kit[carrier] >= 0) stow(world, items_.back());
  }
  world.load = load_.data();
  world.loads = loads_.data();
  world.next_stowed = next_stowed_.data();
}

void Cargo::stow(const World& world, const Item& item) {
  if (load_[item.carrier] == UNLADEN) {
    load_[item.carrier] = static_cast<int32_t>(loads_.size());
    loads_.push_back({bounds_of(world, item.carrier), -1});
  }
  Load& load = loads_[load_[item.carrier]];
  load_[item.row] = STOWED;
  next_stowed_[item.row] = load.first;
  load.first = item.row;
  if (!world.stop) return;

  const KitBounds& bounds = bounds_of(world, item.row);
  const Mat frame = matrix(world.orientation[item.carrier]), own = matrix(world.orientation[item.row]);
  const Mat relative{unrotated(frame, own.x), unrotated(frame, own.y), unrotated(frame, own.z)};
  const Box box = around(unrotated(frame, world.position[item.row] - item.pivot) + relative * bounds.centre,
                         extent(relative, bounds.half));
  const Drag drag = world.flexing[item.carrier] ? world.drag[item.row] : Drag{};
  const double flex = norm(drag.slide) + spun_by(drag.spin, bounds);
  const double most = std::max(load.bounds.flex, flex);
  load.bounds = kit_bounds(joined(box, around(load.bounds.centre, load.bounds.half)));
  load.bounds.flex = most;
}

Body stowed_on(const World& world, const Body& carrier, int row) {
  Body body = carrier;
  body.row = row;
  body.position = world.position[row];
  body.orientation = world.orientation[row];
  if (carrier.turned != 0) {
    body.position = carrier.pivot + turned(body.position - carrier.pivot, carrier.turned);
    body.orientation = turned(body.orientation, carrier.turned);
  }
  body.bending = false;
  if (carrier.bending) body.drag = world.drag[row];
  return body;
}

void Cargo::arrive(const World& world, const Item& item, Plan step, const Drag& drag) {
  const int row = item.row;
  const Vec offset = world.position[row] + drag.slide - item.pivot;
  step.shift = step.shift + drag.slide;
  if (step.turn != 0) step.shift = step.shift + (turned(offset, step.turn) - offset);
  if (!is_zero(drag.spin)) {
    const Quat q = world.orientation[row] = normalized(quat_of_rotvec(drag.spin) * world.orientation[row]);
    world.yaw[row] = std::atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z);
  }
  displace(world, row, step);
}

}  // namespace fleet
