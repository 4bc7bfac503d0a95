#include "broad_phase.hpp"

#include <numeric>
#include <utility>

namespace fleet {
namespace {

// In mean widths of the settled boxes or of those that are looked up, whichever are wider.
constexpr double CELL_SIZE = 4.0;
constexpr int FINE_BITS = 6;

}  // namespace

inline BroadPhase::Outline BroadPhase::outline_of(const Box& box) const {
  return {cell_of(box.low.x * scale_), cell_of(box.high.x * scale_), cell_of(box.low.y * scale_),
          cell_of(box.high.y * scale_)};
}

// Call visit(x, y, bucket) for each cell of an outline, unless it has so many that testing every box is cheaper.
template <class Visit>
bool BroadPhase::for_buckets(Outline outline, const Visit& visit) const {
  const int32_t x0 = outline.x0 >> FINE_BITS, x1 = outline.x1 >> FINE_BITS;
  const int32_t y0 = outline.y0 >> FINE_BITS, y1 = outline.y1 >> FINE_BITS;
  if (int64_t{x1 - x0 + 1} * (y1 - y0 + 1) > 16 + static_cast<int64_t>(buckets_) / 8) return false;
  for (int32_t y = y0; y <= y1; ++y) {
    for (int32_t x = x0; x <= x1; ++x) visit(x, y, hash_of(x, y) & (buckets_ - 1));
  }
  return true;
}

void BroadPhase::fill(const Settled& settled) {
  scale_ = (1 << FINE_BITS) / cell_;
  buckets_ = 64;
  while (buckets_ < 2 * settled.rows.size()) buckets_ *= 2;
  large_.clear();
  starts_.assign(buckets_ + 2, 0);
  std::vector<int32_t> latest(buckets_, -1);
  std::vector<std::pair<size_t, Entry>> unsorted;
  unsorted.reserve(3 * settled.rows.size());
  for (const int row : settled.rows) {
    if (!settled.present[row]) continue;
    const Outline outline = outline_of(settled.boxes[row]);
    const bool small = for_buckets(outline, [&](int32_t, int32_t, size_t bucket) {
      // Two of its cells may share a bucket.
      if (std::exchange(latest[bucket], row) == row) return;
      unsorted.push_back({bucket, {outline, row}});
      ++starts_[bucket + 2];
    });
    if (!small) large_.push_back(row);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  entries_.resize(unsorted.size());
  for (const auto& [bucket, entry] : unsorted) entries_[starts_[bucket + 1]++] = entry;
}

void BroadPhase::keep_up(const Settled& settled, double width, size_t queries) {
  const bool changed = version_ != settled.version;
  if (changed) {
    settled_width_ = 0;
    for (const int row : settled.rows) settled_width_ += width_of(settled.boxes[row]);
    settled_width_ /= static_cast<double>(settled.rows.size());
  }
  const double cell = CELL_SIZE * std::max(width, settled_width_);
  if (!(cell < 2 * cell_ && cell_ < 2 * cell)) misfits_ += queries;
  if (!changed && misfits_ <= settled.rows.size() / 4) return;
  version_ = settled.version;
  cell_ = cell;
  misfits_ = 0;
  fill(settled);
}

void BroadPhase::find(int row, const Box& box, const Settled& settled, std::vector<Pair>& found) const {
  const auto test = [&](int other) {
    if (!settled.present[other] || !overlap(box, settled.boxes[other])) return;
    found.push_back({std::min(row, other), std::max(row, other)});
  };
  const Outline own = outline_of(box);
  const bool small = for_buckets(own, [&](int32_t x, int32_t y, size_t bucket) {
    for (int32_t at = starts_[bucket]; at < starts_[bucket + 1]; ++at) {
      const auto& [other, other_row] = entries_[at];
      const int32_t x0 = std::max(own.x0, other.x0), y0 = std::max(own.y0, other.y0);
      if (!((x0 <= std::min(own.x1, other.x1)) & (y0 <= std::min(own.y1, other.y1)))) continue;
      // Two boxes can share several cells. The pair belongs to the first of them.
      if (x0 >> FINE_BITS == x && y0 >> FINE_BITS == y) test(other_row);
    }
  });
  for (const int other : small ? large_ : settled.rows) test(other);
}

const std::vector<Pair>& BroadPhase::pairs(const std::vector<int>& loose, const Box* boxes, const uint8_t* flagged,
                                           const Settled& settled) {
  std::vector<Pair>& found = loose_.pairs(loose, boxes, flagged);
  if (settled.rows.empty()) return found;
  double widths = 0;
  size_t queries = 0;
  for (const int row : loose) {
    if (!flagged[row]) continue;
    widths += width_of(boxes[row]);
    ++queries;
  }
  if (queries == 0) return found;
  keep_up(settled, widths / static_cast<double>(queries), queries);
  for (const int row : loose) {
    if (flagged[row]) find(row, boxes[row], settled, found);
  }
  return found;
}

}  // namespace fleet
