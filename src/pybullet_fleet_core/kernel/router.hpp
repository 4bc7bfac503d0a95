// The quickest way through a lane network, by A* over lanes, so that turns can cost time.
#pragma once

#include <vector>

#include "world.hpp"

namespace fleet {

struct LaneLinks {
  int64_t start, end;
  int64_t opposite;  // The lane the other way, or -1.
  int64_t closed;    // Whether only a route that ends there may take it.
};

struct LaneShape {
  double length, heading, limit;
  double delay, queueing;  // For its door or lift, and for each other route through that.
};

// Costs are in seconds.
struct Trip {
  int64_t start, goal;
  double heading, speed;
  double corner, per_radian;  // Of stopping and setting off again, and of turning.
  bool reversible;
  double with_flow, against_flow;  // For each route that has the lane, or its opposite.
  double haste;                    // Scales the estimate of the rest. Above 1, the search is quicker and less exact.
  bool square;                     // Whether all lanes run along the axes, which gives a closer estimate.
};

// It keeps copies of what it is given, and checks every index in that once.
class Router {
 public:
  Router(Checked<Vec> nodes, Checked<LaneLinks> links, Checked<LaneShape> shapes);

  // The lanes in order, or none if there is no way. A lane with an infinite toll is never taken.
  std::vector<int> route(const Trip& trip, Checked<int64_t> load, Checked<double> tolls);

 private:
  struct Visit {
    double cost = 0;
    int before = -1;
    uint64_t search = 0;  // Twice the number of the search that reached it, and one more once it is settled.
  };

  struct Open {
    double estimate, cost;
    int lane;

    // Reversed, for a heap with the best on top. Among equals the deepest goes first, or a grid would be flooded.
    bool operator<(const Open& other) const {
      if (estimate != other.estimate) return estimate > other.estimate;
      return cost != other.cost ? cost < other.cost : lane > other.lane;
    }
  };

  std::vector<Vec> nodes_;
  std::vector<LaneLinks> links_;
  std::vector<LaneShape> shapes_;
  std::vector<int> first_exit_, exits_;
  std::vector<Visit> visits_;
  std::vector<Open> open_;
  uint64_t search_ = 0;
};

}  // namespace fleet
