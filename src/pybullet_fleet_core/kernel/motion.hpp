// The drives: what each robot would do in this step, and doing it.
#pragma once

#include "world.hpp"

namespace fleet {

struct Plan {
  Vec shift, velocity;            // The step's displacement, and the velocity at its end.
  double turn = 0, yaw_rate = 0;  // The same about the z axis.
  double leg = 0, angle = 0;      // How far the robot means to drive and to turn before it next stops.
};

// The step that the robot's path or velocity command asks for, within its limits. `intruder` is the row of what is in
// a slotcar's stop zone, or -1.
Plan plan_step(const World& world, int row, int intruder);

// Slow a plan so that the robot can stop within `free` metres or radians, or else brakes as hard as it may.
void restrain_shift(const World& world, int row, double free, Plan& plan);
void restrain_turn(const World& world, int row, double free, Plan& plan);

// A differential robot that drives while it turns is on an arc. Until this call its plan is a straight line.
void bend_to_arc(const World& world, int row, Plan& plan);

// Write the new pose alone.
void displace(const World& world, int row, const Plan& plan);

// Write the new pose and velocity, pass waypoints, and signal arrival or giving up.
void apply_step(const World& world, int row, const Plan& plan);

// The bias makes an exact half turn go anticlockwise, whatever the rounding.
inline double wrap(double angle) { return angle - 2 * PI * std::ceil((angle - PI - ALIGNED) / (2 * PI)); }

inline double braking_distance(double speed, double accel) { return speed * speed / (2 * accel); }

}  // namespace fleet
