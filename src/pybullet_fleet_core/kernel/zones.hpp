// Open-RMF's obstacle stop: a sphere ahead of each slotcar, which the origins of other objects must stay out of.
#pragma once

#include <vector>

#include "broad_phase.hpp"
#include "world.hpp"

namespace fleet {

class StopZones {
 public:
  // Look into the zones of those `active` rows that are slotcars on a leg.
  void survey(const World& world, const std::vector<int>& active);

  // The lowest row whose origin is in the zone of `row`, or -1.
  int intruder(int row) const { return watching_.empty() ? -1 : intruders_[row]; }

 private:
  BroadPhase broad_phase_;
  std::vector<int> watching_, rows_, intruders_;
  std::vector<uint8_t> watches_;
  std::vector<Box> boxes_;
  std::vector<Vec> centres_;
};

}  // namespace fleet
