// The protective stop's second rule: who keeps out of whose lane.
//
// Most lanes that overlap do so far ahead, where it slows nobody yet. The rule limits neither robot until the higher
// row is about to enter the other's lane, so the exact distances are only worked out from then on.
#include "glance.hpp"
#include "stop.hpp"
#include "stop_parts.hpp"

namespace fleet {

ProtectiveStop::Approach::Approach(const World& world, int row, Vec shift, int other, Vec stretch)
    : self(standing(world, row)), rival(standing(world, other)) {
  self.shift = shift;
  rival.stretch = stretch;
}

inline ProtectiveStop::Approach ProtectiveStop::approach(const World& world, int row, double run, int other,
                                                         double length) const {
  return {world, row, intent_of(row).direction * run, other, intent_of(other).direction * length};
}

double ProtectiveStop::distance_to(const World& world, Collider& collider, int row, int other, double length) const {
  const auto [self, rival] = approach(world, row, intent_of(row).lane, other, length);
  return first_touch(world, collider, self, rival, false) * intent_of(row).lane;
}

// An entry that is farther than this is like any other that is: it is not due, and it slows nobody.
double ProtectiveStop::horizon(const World& world, int row, int other) const {
  return std::max({intent_of(row).wanted, intent_of(row).committed, REACHED}) + standoff(world, row, other) + TIE;
}

bool ProtectiveStop::far_from_lane(const World& world, int row, int other) const {
  const double run = std::min(horizon(world, row, other), intent_of(row).lane);
  const auto [self, rival] = approach(world, row, run, other, intent_of(other).lane);
  return glance(self, laden_bounds(world, row), rival, laden_bounds(world, other), world.gap()) == Glance::APART;
}

// How far `row` can drive before it is in the other's lane, or for one that is `far`, any distance beyond the horizon.
double ProtectiveStop::entry_of(const World& world, Collider& collider, int row, int other, bool far) const {
  const auto [self, rival] = approach(world, row, far ? intent_of(row).lane : 0, other, intent_of(other).lane);
  if (glance(world, self, rival) == Glance::BOXES_MEET && fill_their_boxes(world, self, rival)) {
    return far ? 2 * horizon(world, row, other) : 0;
  }
  return distance_to(world, collider, row, other, intent_of(other).lane);
}

void ProtectiveStop::cross(const World& world, Collider& collider, Pair pair, bool high_far,
                           std::vector<Crossing>& found) const {
  const auto [low, high] = pair;
  const double high_entry = entry_of(world, collider, high, low, high_far);
  if (!(high_entry < INF)) return;
  const double low_entry = entry_of(world, collider, low, high, far_from_lane(world, low, high));
  if (low_entry < INF) found.push_back({{low, high}, {low_entry, high_entry}});
}

// Those that can limit a robot.
const std::vector<ProtectiveStop::Crossing>& ProtectiveStop::find_crossings(const World& world) {
  const std::vector<Pair>& rivals = rivals_.all();
  remote_.reset(share_count(rivals.size(), SWEEP_GRAIN, world.threads));
  crossings_.reset(share_count(rivals.size(), SWEEP_GRAIN, world.threads));
  parallel_for(rivals.size(), SWEEP_GRAIN, world.threads, [&](size_t begin, size_t end, size_t share) {
    Collider collider(world);
    for (size_t index = begin; index < end; ++index) {
      const Pair pair = rivals[index];
      const Corridor &low = corridors_[pair.low], &high = corridors_[pair.high];
      if (low.ends_short_of(high) || high.ends_short_of(low) || low.passes_by(high) || high.passes_by(low)) continue;
      if (!(intent_of(pair.low).lane > 0 && intent_of(pair.high).lane > 0)) continue;
      if (far_from_lane(world, pair.high, pair.low)) {
        remote_.piece(share).push_back(pair);
      } else {
        cross(world, collider, pair, false, crossings_.piece(share));
      }
    }
  });
  return crossings_.join();
}

// Only for the robots that may go first, if theirs is the only lane ahead.
void ProtectiveStop::count_lanes_ahead(const World& world, const std::vector<Crossing>& crossings) {
  counted_.assign(world.rows, 0);
  for (const Crossing& crossing : crossings) {
    const Intent& high = intent_of(crossing.row[1]);
    counted_[crossing.row[1]] |= high.shift.free == INF && crossing.entry[1] > high.committed;
  }
  ask_all(world, remote_.join(), remote_crossings_, [&](Collider& collider, Pair pair, auto& found) {
    if (counted_[pair.low] | counted_[pair.high]) cross(world, collider, pair, true, found);
  });
  for (const std::vector<Crossing>* list : {&crossings, &remote_crossings_.all()}) {
    for (const auto& [row, entry] : *list) {
      for (const int side : {0, 1}) {
        if (counted_[row[side]]) intent_of(row[side]).lanes_ahead += entry[side] > intent_of(row[side]).committed;
      }
    }
  }
}

void ProtectiveStop::give_way(const World& world) {
  const std::vector<Crossing>& crossings = find_crossings(world);
  count_lanes_ahead(world, crossings);
  ask_all(world, crossings, verdicts_, [&](Collider& collider, const Crossing& crossing, auto& limits) {
    const auto& [row, entry] = crossing;
    const Intent &low = intent_of(row[0]), &high = intent_of(row[1]);
    const double gap = standoff(world, row[0], row[1]);
    const double slack[2] = {entry[0] - low.committed, entry[1] - high.committed};
    // First come, first served would let four robots lock a junction, so only one with a clear way out may go first.
    const bool way_out = high.lanes_ahead == 1 && high.shift.free == INF;
    const bool high_due = entry[1] - gap < high.wanted, low_due = entry[0] - gap < low.wanted;
    const int first = way_out && high_due && (!low_due || slack[1] + TIE < slack[0]) ? 1 : 0;
    for (const int side : {0, 1}) {
      const int other = 1 - side;
      const Intent& rival = intent_of(row[other]);
      if (slack[side] <= 0 && slack[other] <= 0) {
        // Neither can keep out of the other's lane, so each keeps out of the other's way to a stop.
        const double claim = std::max(rival.committed, std::min(rival.wanted, rival.shift.free));
        const double distance = distance_to(world, collider, row[side], row[other], claim);
        if (distance > 0) limits.push_back({row[side], row[other], distance - gap});
      } else if (slack[side] > 0 && (slack[other] <= 0 || first == other)) {
        limits.push_back({row[side], row[other], entry[side] - gap});
      }
    }
  });
  for (const auto& [row, other, free] : verdicts_.all()) {
    if (free < INF) intent_of(row).shift.lower_to(free, other);
  }
}

}  // namespace fleet
