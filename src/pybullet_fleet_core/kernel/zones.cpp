#include "zones.hpp"

#include "roles.hpp"

namespace fleet {
namespace {

// The grid sizes its cells by the typical box, so mere points would shrink them to nothing.
constexpr double POINT_SIZE = 0.5;

}  // namespace

void StopZones::survey(const World& world, const std::vector<int>& active) {
  watching_.clear();
  for (const int row : active) {
    if (world.role[row] == SLOTCAR && world.waypoint_count[row] > 0 && world.collision_mode[row] >= FLAT) {
      watching_.push_back(row);
    }
  }
  if (watching_.empty()) return;
  intruders_.assign(world.rows, -1);
  watches_.assign(world.rows, 0);
  boxes_.resize(world.rows);
  centres_.resize(world.rows);
  for (const int row : watching_) watches_[row] = 1;

  rows_.clear();
  for (int row = 0; row < world.rows; ++row) {
    if (world.collision_mode[row] < FLAT || (world.zone_exempt[row] && !watches_[row])) continue;
    rows_.push_back(row);
    Box& box = boxes_[row] = grown({world.position[row], world.position[row]}, POINT_SIZE);
    if (!watches_[row]) continue;
    centres_[row] = world.position[row] + matrix(world.orientation[row]).x * world.slotcar[row].ahead;
    const Box zone = grown({centres_[row], centres_[row]}, world.slotcar[row].radius);
    box = {min(box.low, zone.low), max(box.high, zone.high)};
  }
  const auto look = [&](int row, int other) {
    if (!watches_[row] || world.zone_exempt[other] || carries(world, row, other)) return;
    const Vec offset = world.position[other] - centres_[row];
    // Where distance and radius are equal, what stands just where the robot does is on the sphere, and not in it.
    const bool inside = norm(offset) < world.slotcar[row].radius - ALIGNED;
    if (inside && (intruders_[row] < 0 || other < intruders_[row])) intruders_[row] = other;
  };
  for (const auto [low, high] : broad_phase_.pairs(rows_, boxes_.data(), watches_.data(), {}, world.threads)) {
    look(low, high);
    look(high, low);
  }
}

}  // namespace fleet
