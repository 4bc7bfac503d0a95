// What robots carry. It keeps its place in the frame of the link that holds it.
#pragma once

#include <vector>

#include "body.hpp"
#include "motion.hpp"

namespace fleet {

class Cargo {
 public:
  // Find what is carried, and tell `world` how laden each robot is. Call it before anything moves.
  void survey(World& world);

  // Once the carriers have moved: keep each object in place, after a call of swept(row, step, pivot, drag).
  template <class Swept>
  void follow(const World& world, const Swept& swept) const {
    for (const Item& item : items_) {
      Plan step;
      step.shift = world.position[item.carrier] - item.pivot;
      if (world.yaw[item.carrier] != item.yaw) step.turn = wrap(world.yaw[item.carrier] - item.yaw);
      const bool dragged = world.flexing[item.carrier] && !(world.signals[item.carrier] & HELD);
      const Drag drag = dragged ? world.drag[item.row] : Drag{};
      if (is_zero(step.shift) && step.turn == 0 && is_zero(drag.slide) && is_zero(drag.spin)) continue;
      swept(item.row, step, item.pivot, drag);
      arrive(world, item, step, drag);
    }
  }

  bool any_stowed() const { return !loads_.empty(); }

  // For each row, the mass of all that it carries.
  const double* masses() const { return masses_.data(); }

 private:
  // A carried object, and the pose of its carrier at the start of the step.
  struct Item {
    int row, carrier;
    Vec pivot;
    double yaw;
  };

  static void arrive(const World& world, const Item& item, Plan step, const Drag& drag);
  void stow(const World& world, const Item& item);

  std::vector<Item> items_;
  std::vector<Load> loads_;
  std::vector<double> masses_;
  std::vector<int32_t> load_, next_stowed_;
};

// The box of a robot's kit, grown to hold its cargo.
inline const KitBounds& laden_bounds(const World& world, int row) {
  return world.load[row] >= 0 ? world.loads[world.load[row]].bounds : bounds_of(world, row);
}

// The motion of the cargo in `row`, given that of its carrier.
Body stowed_on(const World& world, const Body& carrier, int row);

// Call visit(row) for a row, and for each that is stowed on it.
template <class Visit>
void for_load(const World& world, int row, const Visit& visit) {
  visit(row);
  if (world.load[row] < 0) return;
  for (int cargo = world.loads[world.load[row]].first; cargo >= 0; cargo = world.next_stowed[cargo]) visit(cargo);
}

// The same with the body of each, given that of the row.
template <class Visit>
void with_cargo(const World& world, const Body& laden, const Visit& visit) {
  if (world.load[laden.row] < 0) return visit(laden);
  Body own = laden;
  own.bending &= bounds_of(world, laden.row).flex > 0;
  visit(own);
  for (int row = world.loads[world.load[laden.row]].first; row >= 0; row = world.next_stowed[row]) {
    visit(stowed_on(world, laden, row));
  }
}

}  // namespace fleet
