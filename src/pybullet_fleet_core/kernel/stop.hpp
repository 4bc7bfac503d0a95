// The protective stop. docs/architecture.md gives its rules, and _backends/reference/stop.py is the same in NumPy.
#pragma once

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
  void protect(const World& world, const std::vector<int>& loose, const Settled& settled,
               const std::vector<int>& active, Plan* plans);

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
    double clear = 0;  // How far the row can surely drive before it touches the other.
  };

  void mark_out(const World& world, const Body& body, double aside);
  void look_ahead(const World& world, int row, const Plan& plan);
  Hit anticipate(const World& world, Collider& collider, const Body& body, int other) const;
  void list_queries(const World& world, const std::vector<Pair>& pairs, const Settled& settled);
  void brake_for(const World& world, Collider& collider, const Query& query);
  void brake_for_obstacles(const World& world, const std::vector<int>& active);
  // How far `row` can drive before it touches what `other` covers in its next `length` metres.
  double distance_to(const World& world, Collider& collider, int row, int other, double length) const;
  std::vector<Crossing> find_crossings(const World& world);
  void give_way(const World& world);
  std::vector<Query> unsafe_plans(const World& world, const Plan* plans) const;
  void hold_back(const World& world, Plan* plans);

  BroadPhase broad_phase_;
  std::vector<Box> boxes_;
  std::vector<uint8_t> active_;
  std::vector<Intent> intents_;
  std::vector<Corridor> corridors_;
  std::vector<Query> unsorted_, queries_;  // The latter by row.
  std::vector<int> first_query_;           // Where those of each row begin.
  bool any_bending_ = false;
  std::vector<Pair> rivals_;  // The pairs in which both are active and heed the other.
};

}  // namespace fleet
