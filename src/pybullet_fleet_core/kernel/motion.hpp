// The drives: what each robot would do in this step, and doing it.
#pragma once

#include "world.hpp"

namespace fleet {

struct Plan {
  Vec shift, velocity;            // The step's displacement, and the velocity at its end.
  double turn = 0, yaw_rate = 0;  // The same about the z axis.
  double leg = 0, angle = 0;      // How far the robot means to drive and to turn before it next stops.
};

// The step that the robot's path or velocity command asks for, within its limits.
Plan plan_step(const World& world, int row);

// Slow a plan so that the robot can stop within `free` metres or radians, or else brakes as hard as it may.
void restrain_shift(const World& world, int row, double free, Plan& plan);
void restrain_turn(const World& world, int row, double free, Plan& plan);

// A differential robot that drives while it turns is on an arc. Until this call its plan is a straight line.
void bend_to_arc(const World& world, int row, Plan& plan);

// Write the new pose and velocity, pass waypoints, and signal arrival or giving up.
void apply_step(const World& world, int row, const Plan& plan);

inline double braking_distance(double speed, double accel) { return speed * speed / (2 * accel); }

}  // namespace fleet
