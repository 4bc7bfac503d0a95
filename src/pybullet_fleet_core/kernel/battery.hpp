// Open-RMF's battery model, with the load added.
#pragma once

#include "world.hpp"

namespace fleet {

// Drain or charge every battery for the step that has just been applied. `cargo_mass` is by row.
void update_batteries(const World& world, const double* cargo_mass);

}  // namespace fleet
