// Open-RMF's battery model.
#pragma once

#include "world.hpp"

namespace fleet {

// Drain or charge every battery for the step that has just been applied.
void update_batteries(const World& world);

}  // namespace fleet
