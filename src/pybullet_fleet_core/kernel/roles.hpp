// Who stops for whom, and which contacts are no collision. _backends/reference/roles.py is the same in NumPy.
#pragma once

#include "world.hpp"

namespace fleet {

inline int carrier_of(const World& world, int row) {
  const int carrier = world.carrier[row];
  if (carrier < -1 || carrier >= world.rows) throw std::out_of_range("a carrier is out of range");
  return carrier;
}

// A lift carries the cargo of the robots in it, too.
inline bool carries(const World& world, int a, int b) {
  const int carrier = carrier_of(world, b);
  return carrier >= 0 && (carrier == a || carrier_of(world, carrier) == a);
}

// Whether the two belong together: one carries the other, they are one load, or both are part of the building.
inline bool exempt(const World& world, int a, int b) {
  if (world.role[a] == FIXTURE && world.role[b] == FIXTURE) return true;
  if (world.carrier[a] < 0 && world.carrier[b] < 0) return false;
  const bool loose = world.drive[a] == NO_DRIVE && world.drive[b] == NO_DRIVE;
  return (loose && world.carrier[a] == world.carrier[b]) || carries(world, a, b) || carries(world, b, a);
}

// Whether the protective stop holds `a` for `b`, which is not static. Only a plain object is held for what is.
inline bool heeds(const World& world, int a, int b) {
  if (exempt(world, a, b)) return false;
  if (world.role[a] == PLAIN) return true;
  if (world.drive[b] == NO_DRIVE) return false;
  // Open-RMF sends a slotcar no path until the door is open, so a door that waited for an idle one would wait for ever.
  const bool awaits_path = world.battery[b].energy > 0 && world.control[b] == IDLE;
  return world.role[a] == SLOTCAR || (world.role[b] == PLAIN && !awaits_path);
}

}  // namespace fleet
