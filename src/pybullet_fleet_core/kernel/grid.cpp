#include "grid.hpp"

namespace fleet {
namespace {

// Cells this many mean box widths across: smaller ones multiply entries, larger ones multiply comparisons.
constexpr double CELL_SIZE = 3.0;

}  // namespace

std::vector<Pair>& Grid::pairs(const std::vector<int>& rows, const Box* boxes, const uint8_t* flagged) {
  double widths = 0;
  for (const int row : rows) widths += width_of(boxes[row]);
  const double scale = static_cast<double>(rows.size()) / (CELL_SIZE * widths);
  // A box over more cells than this is cheaper to compare with every other.
  const int64_t most_cells = 16 + static_cast<int64_t>(rows.size()) / 4;
  size_t buckets = 64;
  while (buckets < 4 * rows.size()) buckets *= 2;
  heads_.assign(buckets, -1);
  entries_.clear();
  large_.clear();
  pairs_.clear();

  for (const int row : rows) {
    const Box box = boxes[row];
    const int32_t x0 = cell_of(box.low.x * scale), x1 = cell_of(box.high.x * scale);
    const int32_t y0 = cell_of(box.low.y * scale), y1 = cell_of(box.high.y * scale);
    if (int64_t{x1 - x0 + 1} * (y1 - y0 + 1) > most_cells) {
      large_.push_back(row);
      continue;
    }
    for (int32_t y = y0; y <= y1; ++y) {
      for (int32_t x = x0; x <= x1; ++x) {
        int32_t& head = heads_[hash_of(x, y) & (buckets - 1)];
        for (int32_t at = head; at >= 0; at = entries_[at].next) {
          const Entry& other = entries_[at];
          if (other.x != x || other.y != y || !(flagged[row] | flagged[other.row])) continue;
          const Box& second = boxes[other.row];
          // Two boxes can share several cells. The pair belongs to the first of them.
          if (overlap(box, second) && std::max(x0, cell_of(second.low.x * scale)) == x &&
              std::max(y0, cell_of(second.low.y * scale)) == y) {
            pairs_.push_back({other.row, row});
          }
        }
        entries_.push_back({x, y, row, head});
        head = static_cast<int32_t>(entries_.size() - 1);
      }
    }
  }

  for (const int big : large_) {
    for (const int row : rows) {
      if (!(flagged[big] | flagged[row]) || !overlap(boxes[big], boxes[row])) continue;
      if (row <= big && std::binary_search(large_.begin(), large_.end(), row)) continue;
      pairs_.push_back({std::min(big, row), std::max(big, row)});
    }
  }
  return pairs_;
}

}  // namespace fleet
