// The two halves of a step. What is kept between steps is only a cache: `awake` says which rows to renew.
#pragma once

#include <vector>

#include "cargo.hpp"
#include "stop.hpp"
#include "zones.hpp"

namespace fleet {

class Stepper {
 public:
  // Plan, protect and apply the motion of all drives. Returns how many rows signalled.
  int move(World& world);

  // The sorted keys of the pairs that touched during the motion of the last `move`.
  const std::vector<int64_t>& collide(const World& world);

 private:
  void resize(const World& world);
  void survey(const World& world);
  void record(const World& world, int row, const Plan& step, Vec pivot, const Drag& drag);
  void wrap_loads(const World& world);
  void collide_with_statics(const World& world, const Box* boxes, const uint8_t* awake);
  void collide_bodies(const World& world, const Box* boxes, const uint8_t* awake);

  ProtectiveStop stop_;
  StopZones zones_;
  BroadPhase broad_phase_;
  Cargo cargo_;
  Settled settled_;
  size_t missed_ = 0;          // How often a row that rests was left loose, since rows were last settled.
  std::vector<int> loose_;     // The rows that have a kit and are not settled.
  std::vector<int> unstowed_;  // Those of them that are not stowed on a robot.
  std::vector<int> active_;    // The rows whose drive or joints have something to do.
  std::vector<int> awake_;     // The loose rows whose contacts have to be found anew.
  std::vector<Plan> plans_;
  std::vector<Body> bodies_;
  std::vector<Box> boxes_, outer_boxes_;  // The latter hold each row's cargo too, as `any_awake_` counts it.
  std::vector<uint8_t> any_awake_;
  std::vector<int64_t> touching_;
};

}  // namespace fleet
