// The router, on Python's arrays.
#pragma once

#include "arrays.hpp"
#include "router.hpp"

namespace fleet {

inline Router make_router(py::handle nodes, py::handle links, py::handle shapes) {
  Arrays arrays;
  return {arrays.view<double, Vec>(nodes, "nodes"), arrays.view<int64_t, LaneLinks>(links, "links"),
          arrays.view<double, LaneShape>(shapes, "shapes")};
}

// The GIL stays held, since forks share a router and its scratch space.
inline py::list find_route(Router& router, int64_t start, int64_t goal, double heading, double speed, double corner,
                           double per_radian, bool reversible, double with_flow, double against_flow, double haste,
                           bool square, py::handle load, py::handle tolls) {
  Arrays arrays;
  const Trip trip{start, goal, heading, speed, corner, per_radian, reversible, with_flow, against_flow, haste, square};
  py::list lanes;
  for (const int lane :
       router.route(trip, arrays.view<int64_t, int64_t>(load, "load"), arrays.view<double, double>(tolls, "tolls"))) {
    lanes.append(lane);
  }
  return lanes;
}

}  // namespace fleet
