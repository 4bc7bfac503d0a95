// The two halves of a step. What is kept between steps is only a cache: `awake` says which rows to renew.
#pragma once

#include <vector>

#include "cargo.hpp"
#include "census.hpp"
#include "contacts.hpp"
#include "stop.hpp"
#include "zones.hpp"

namespace fleet {

class Stepper {
 public:
  // Plan, protect and apply the motion of all drives. Returns how many rows signalled.
  int move(World& world);

  // Find the pairs that touched during the motion of the last `move`. Returns false if they surely are as before.
  bool collide(const World& world);

  // The sorted keys of those pairs.
  const std::vector<int64_t>& touching() const { return contacts_.keys(); }

 private:
  // What a row's body needs besides its defaults. All that moves writes one in each step, so it is one cache line.
  struct alignas(64) Trace {
    Vec position, shift;
    double turn = 0;
    bool bending = false, carried = false;
    bool slides = false;  // It only shifts in this step, so the table still has its orientation.
  };

  // The rest of it, for cargo that moves.
  struct Ride {
    Vec pivot;
    Drag drag;
  };

  void resize(const World& world);
  void record(const World& world, int row, const Plan& step, const Ride* ride);
  Body body_of(const World& world, int row) const;
  void prefetch(const World& world, int row) const;
  Plan plan(const World& world, int row) const;
  void advance(const World& shared, const int* rows, const int* end);
  void drive(const World& world);
  void wrap_loads(const World& world);
  void collide_with_statics(const World& world, const Box* boxes, const uint8_t* awake);
  void collide_bodies(const World& world, const Box* boxes, const uint8_t* awake);

  int64_t steps_ = 0;
  Census census_;
  ProtectiveStop stop_;
  StopZones zones_;
  BroadPhase broad_phase_;
  Cargo cargo_;
  Contacts contacts_;
  Collected<int64_t> found_;
  // All of these are by row.
  std::vector<Plan> plans_;
  std::vector<Trace> traces_;
  std::vector<Quat> orientations_;
  std::vector<Ride> rides_;
  std::vector<uint8_t> moves_;
  std::vector<Box> boxes_, outer_boxes_;  // The latter hold each row's cargo too, as `any_awake_` counts it.
  std::vector<uint8_t> any_awake_;
};

}  // namespace fleet
