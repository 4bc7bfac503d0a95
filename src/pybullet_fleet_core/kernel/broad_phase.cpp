#include "broad_phase.hpp"

namespace fleet {
namespace {

constexpr size_t GRAIN = 1024, BATCH = 64;

}  // namespace

void BroadPhase::keep_up(const Settled& settled, double width, size_t searches, int threads) {
  const bool changed = version_ != settled.version;
  if (!(width < 2 * width_ && width_ < 2 * width)) misfits_ += searches;
  if (!changed && misfits_ <= settled.rows.size()) return;
  if (changed) settled_.measure(settled.rows, settled.boxes, threads);
  settled_.fill(settled.rows, nullptr, width, threads);
  version_ = settled.version;
  width_ = width;
  misfits_ = 0;
}

const std::vector<Pair>& BroadPhase::pairs(const std::vector<int>& loose, const Box* boxes, const uint8_t* flagged,
                                           const Settled& settled, int threads) {
  const double width = loose_.measure(loose, boxes, threads);
  loose_.fill(loose, flagged, width, threads);
  const bool any_settled = !settled.rows.empty();
  if (any_settled) keep_up(settled, width, loose.size(), threads);
  return pairs_.collect(loose.size(), GRAIN, threads, [&](size_t begin, size_t end, std::vector<Pair>& found) {
    const uint8_t* present = settled.present.data();
    Pair held[BATCH];
    size_t count = 0;
    // The boxes are far apart in memory. Read for many pairs at a time, they arrive together.
    const auto test_held = [&] {
      const auto box_of = [&](int row) { return (any_settled && present[row] ? settled.boxes : boxes) + row; };
      size_t kept = 0;
      for (size_t index = 0; index < count; ++index) {
        const auto [own, other] = held[index];
        held[kept] = {std::min(own, other), std::max(own, other)};
        kept += overlap(boxes[own], *box_of(other));
      }
      found.insert(found.end(), held, held + kept);
      count = 0;
    };
    for (size_t at = begin; at < end; ++at) {
      if (!loose_.flagged(at)) continue;
      const int row = loose_.row(at);
      const Outline own = loose_.outline(at);
      const auto hold = [&](int other) {
        held[count++] = {row, other};
        if (count == BATCH) test_held();
      };
      loose_.find(own, row, hold);
      if (!any_settled) continue;
      settled_.find(own, row, [&](int other) {
        if (present[other]) hold(other);
      });
    }
    test_held();
  });
}

}  // namespace fleet
