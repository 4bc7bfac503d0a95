// The protective stop. docs/architecture.md gives its rules, and _backends/reference/stop.py is the same in NumPy.
#pragma once

#include <vector>

#include "cargo.hpp"
#include "grid.hpp"
#include "motion.hpp"

namespace fleet {

// The motion of a body that follows `plan`.
Body planned(const World& world, int row, const Plan& plan);

class ProtectiveStop {
 public:
  // Slow or cancel the plans, which are indexed by row, of the `active` rows. `solid` lists all rows with a kit
  // that are not stowed: cargo counts as a part of its robot, which is also what others are said to stop for.
  // It reads only the state at the start of the step, and no result depends on the order of the pairs.
  void protect(const World& world, const std::vector<int>& solid, const std::vector<int>& active, Plan* plans);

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
  };

  // From above, all that a body may do stays within `radius` of a line of `length` from `start`.
  struct Corridor {
    Vec start, direction;
    double length, radius;

    bool passes_by(const Corridor& other) const;
  };

  void mark_out(const World& world, const Body& body, double aside);
  void look_ahead(const World& world, int row, const Plan& plan);
  Hit anticipate(const World& world, Collider& collider, const Body& body, int other) const;
  void brake_for_obstacles(const World& world);
  // How far `row` can drive before it touches what `other` covers in its next `length` metres.
  double distance_to(const World& world, Collider& collider, int row, int other, double length) const;
  std::vector<Crossing> find_crossings(const World& world);
  void give_way(const World& world);
  std::vector<Query> unsafe_plans(const World& world, const Plan* plans) const;
  void hold_back(const World& world, Plan* plans);

  Grid grid_;
  std::vector<Box> boxes_;
  std::vector<uint8_t> active_;
  std::vector<Intent> intents_;
  std::vector<Corridor> corridors_;
  std::vector<Query> queries_;
  bool any_bending_ = false;
  std::vector<Pair> rivals_;  // The pairs in which both are active and heed the other.
};

}  // namespace fleet
