#include "router.hpp"

#include <numeric>

namespace fleet {
namespace {

constexpr double STRAIGHT_ON = 0.05;

double turn_cost(const Trip& trip, double from, double to) {
  double angle = std::abs(to - from);
  if (angle > PI) angle = std::abs(2 * PI - angle);
  if (angle < STRAIGHT_ON) return 0;
  return trip.corner + trip.per_radian * (trip.reversible ? std::min(angle, std::abs(PI - angle)) : angle);
}

}  // namespace

Router::Router(Checked<Vec> nodes, Checked<LaneLinks> links, Checked<LaneShape> shapes)
    : nodes_(nodes.data, nodes.data + nodes.size),
      links_(links.data, links.data + links.size),
      shapes_(shapes.data, shapes.data + shapes.size),
      first_exit_(nodes_.size() + 1),
      exits_(links_.size()),
      visits_(links_.size()) {
  if (links.size != shapes.size || links.size > INT32_MAX) throw std::out_of_range("the lanes' arrays differ in size");
  for (const LaneLinks& lane : links_) {
    nodes.range(lane.start, 1);
    nodes.range(lane.end, 1);
    if (lane.opposite != -1) links.range(lane.opposite, 1);
    ++first_exit_[lane.start + 1];
  }
  std::partial_sum(first_exit_.begin(), first_exit_.end(), first_exit_.begin());
  std::vector<int> next = first_exit_;
  for (size_t lane = 0; lane < links_.size(); ++lane) exits_[next[links_[lane].start]++] = static_cast<int>(lane);
}

std::vector<int> Router::route(const Trip& trip, Checked<int64_t> load, Checked<double> tolls) {
  if (static_cast<size_t>(load.size) != links_.size() || load.size != tolls.size) {
    throw std::out_of_range("the loads or tolls are for another network");
  }
  const Checked<Vec> nodes{nodes_.data(), static_cast<int64_t>(nodes_.size())};
  nodes.range(trip.start, 1);
  const Vec goal = nodes[trip.goal];
  const double pace = trip.haste / trip.speed;
  search_ += 2;
  open_.clear();

  const auto leave = [&](int64_t node, int by, double so_far, double heading) {
    for (int exit = first_exit_[node]; exit < first_exit_[node + 1]; ++exit) {
      const int lane = exits_[exit];
      const LaneLinks& links = links_[lane];
      const LaneShape& shape = shapes_[lane];
      Visit& visit = visits_[lane];
      if (visit.search > search_ || (links.closed && links.end != trip.goal)) continue;
      const double against = links.opposite < 0 ? 0 : static_cast<double>(load.data[links.opposite]);
      const double along = static_cast<double>(load.data[lane]);
      const double crowd = along * trip.with_flow + against * trip.against_flow + (along + against) * shape.queueing;
      const double cost = so_far + shape.length / std::min(trip.speed, shape.limit) + shape.delay + crowd +
                          tolls.data[lane] + turn_cost(trip, heading, shape.heading);
      const Vec rest = abs(goal - nodes_[links.end]);
      const double estimate = cost + (trip.square ? rest.x + rest.y : norm_xy(rest)) * pace;
      if (!(estimate < INF) || (visit.search == search_ && visit.cost <= cost)) continue;
      visit = {cost, by, search_};
      open_.push_back({estimate, cost, lane});
      std::push_heap(open_.begin(), open_.end());
    }
  };

  leave(trip.start, -1, 0, trip.heading);
  while (!open_.empty()) {
    std::pop_heap(open_.begin(), open_.end());
    const int lane = open_.back().lane;
    open_.pop_back();
    Visit& visit = visits_[lane];
    if (visit.search > search_) continue;
    ++visit.search;
    if (links_[lane].end == trip.goal) {
      std::vector<int> lanes;
      for (int at = lane; at >= 0; at = visits_[at].before) lanes.push_back(at);
      return {lanes.rbegin(), lanes.rend()};
    }
    leave(links_[lane].end, lane, visit.cost, shapes_[lane].heading);
  }
  return {};
}

}  // namespace fleet
