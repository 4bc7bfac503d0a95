// What robots carry. It keeps its place in its carrier's frame.
#pragma once

#include "motion.hpp"

namespace fleet {

// A carried object, and the pose of its carrier at the start of the step.
struct Cargo {
  int row, carrier;
  Vec pivot;
  double yaw;

  // The step that keeps it in place, once its carrier has moved.
  Plan following(const World& world) const {
    const Vec offset = world.position[row] - pivot;
    Plan plan;
    plan.turn = wrap(world.yaw[carrier] - yaw);
    plan.shift = world.position[carrier] - pivot + (turned(offset, plan.turn) - offset);
    return plan;
  }
};

}  // namespace fleet
