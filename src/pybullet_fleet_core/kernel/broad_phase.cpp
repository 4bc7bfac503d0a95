#include "broad_phase.hpp"

namespace fleet {
namespace {

// In mean widths of the settled boxes or of those that are looked up, whichever are wider.
constexpr double CELL_SIZE = 2.0;

}  // namespace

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
  settled_.fill(settled.rows, settled.boxes, cell);
  version_ = settled.version;
  cell_ = cell;
  misfits_ = 0;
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
    if (flagged[row]) settled_.find(row, boxes[row], settled.rows, settled.boxes, settled.present.data(), found);
  }
  return found;
}

}  // namespace fleet
