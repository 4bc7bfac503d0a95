// The protective stop. docs/architecture.md gives its rules, and _backends/reference/stop.py is the same in NumPy.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "broad_phase.hpp"
#include "cargo.hpp"
#include "corridor.hpp"
#include "motion.hpp"

namespace fleet {

class ProtectiveStop {
 public:
  // Slow or cancel the plans, which are indexed by row, of the `active` rows. `loose` lists all rows with a kit
  // that are neither settled nor stowed: cargo counts as a part of its robot, which is what others stop for.
  // It reads only the state at the start of the step, and no result depends on the order of the pairs.
  // `step` counts all steps from 1, also those without a call.
  void protect(const World& world, const std::vector<int>& loose, const Settled& settled,
               const std::vector<int>& active, int64_t step, Plan* plans);

 private:
  struct Limit {
    double free = INF;
    int blocker = -1;

    void lower_to(double distance, int row);
  };

  struct Intent {
    Vec direction;
    double committed = 0;  // How far it gets if it brakes now.
    double wanted = 0;     // How far it gets if it brakes after the planned step.
    double lane = 0;       // How far ahead it looks, up to the first obstacle.
    double obstacle = INF;  // Where that will end the lane.
    Vec curve;             // On an arc, the line to a little beyond where it stops if it brakes after the planned step.
    double wanted_turn = 0, look_turn = 0;
    int lanes_ahead = 0;  // The lanes of others that it has yet to enter.
    Limit shift, turn;
  };

  // Two robots whose lanes overlap, the lower row first, and how far each can drive before it is in the other's.
  struct Crossing {
    int row[2];
    double entry[2];
  };

  // A row, and the row that it is tested against or -1 for the static scenery.
  struct Query {
    int row, other;
    double clear = 0;  // How far the row can drive before it may touch the other, or in a verdict has to stand.
  };

  // A robot that drives on, and all that another covers on its way.
  struct Approach {
    Approach(const World& world, int row, Vec shift, int other, Vec stretch);

    Body self, rival;
  };

  // A robot's nearest obstacle in some step, and all that the sweep depended on but the kits.
  struct Wait {
    struct Question {
      Vec shift, position, other_position;
      Quat orientation, other_orientation;
    } question;
    int64_t step = -1;
    int other = -1;
    double time = INF;
  };

  Intent& intent_of(int row) { return intents_[places_[row]]; }
  const Intent& intent_of(int row) const { return intents_[places_[row]]; }

  void mark_out(const World& world, const Body& body, double aside);
  bool look_ahead(const World& world, int row, const Plan& plan);
  Corridor corridor(const World& world, int row) const;
  Hit obstacle_ahead(const World& world, Collider& collider, const Body& body, int other);
  Hit anticipate(const World& world, Collider& collider, const Body& body, int other);
  void list_queries(const World& world, const std::vector<Pair>& pairs, size_t robots);
  void brake_for(const World& world, Collider& collider, const Query& query);
  void brake_for_obstacles(const World& world, const std::vector<int>& active);
  std::vector<Query> unsafe_plans(const World& world, const Plan* plans);
  void hold_back(const World& world, Plan* plans);

  // In crossings.cpp.
  Approach approach(const World& world, int row, double run, int other, double length) const;
  // How far `row` can drive before it touches what `other` covers in its next `length` metres.
  double distance_to(const World& world, Collider& collider, int row, int other, double length) const;
  double horizon(const World& world, int row, int other) const;
  bool far_from_lane(const World& world, int row, int other) const;
  double entry_of(const World& world, Collider& collider, int row, int other, bool far) const;
  void cross(const World& world, Collider& collider, Pair pair, bool high_far, std::vector<Crossing>& found) const;
  const std::vector<Crossing>& find_crossings(const World& world);
  void count_lanes_ahead(const World& world, const std::vector<Crossing>& crossings);
  void give_way(const World& world);

  BroadPhase broad_phase_;
  int64_t step_ = 0;
  std::atomic<bool> any_bending_{false};

  // By row.
  const uint8_t* settled_ = nullptr;
  std::vector<Box> boxes_;
  std::vector<uint8_t> active_, counted_;
  std::vector<uint32_t> places_;  // In the list of active rows.
  std::vector<Corridor> corridors_;  // Not of settled rows.
  std::vector<std::unique_ptr<Wait>> waits_;

  std::vector<Intent> intents_;  // By place.
  Collected<int> near_statics_;
  Collected<Query> unsorted_, verdicts_;
  std::vector<uint32_t> robot_of_;  // The place of each unsorted query's row.
  std::vector<Query> queries_;      // Sorted by that.
  Buckets by_robot_;
  Collected<Pair> rivals_;  // The pairs in which both are active and heed the other.
  Collected<Pair> remote_;  // Those whose lanes may overlap, but only beyond the higher row's horizon.
  Collected<Crossing> crossings_, remote_crossings_;
};

}  // namespace fleet
