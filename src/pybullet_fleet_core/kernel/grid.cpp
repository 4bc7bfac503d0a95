#include "grid.hpp"

namespace fleet {
namespace {

// Cells this many mean box widths across: smaller ones multiply entries, larger ones multiply comparisons.
constexpr double CELL_SIZE = 3.0;
constexpr double LAST_CELL = 1 << 30;

// Written so that NaN, too, gives a cell. The offset makes truncation round down.
int32_t cell_of(double scaled) {
  const double shifted = scaled + LAST_CELL / 2;
  return static_cast<int32_t>(shifted > 0 ? (shifted < LAST_CELL ? shifted : LAST_CELL) : 0);
}

}  // namespace

void Grid::clear(size_t rows, double cell) {
  scale_ = 1 / cell;
  most_cells_ = 16 + static_cast<int64_t>(rows) / 4;
  size_t buckets = 64;
  while (buckets < 4 * rows) buckets *= 2;
  heads_.assign(buckets, -1);
  entries_.clear();
  large_.clear();
}

Grid::Cells Grid::cells_of(const Box& box) const {
  return {cell_of(box.low.x * scale_), cell_of(box.high.x * scale_), cell_of(box.low.y * scale_),
          cell_of(box.high.y * scale_)};
}

// A box over so many cells is cheaper to compare with every other.
bool Grid::too_many(Cells cells) const {
  return int64_t{cells.x1 - cells.x0 + 1} * (cells.y1 - cells.y0 + 1) > most_cells_;
}

// Neighbours along x get neighbouring buckets, which keeps a fleet that was spawned in order in the cache.
size_t Grid::bucket(int32_t x, int32_t y) const {
  return (static_cast<uint32_t>(y) * 0x9E3779B1u + static_cast<uint32_t>(x)) & (heads_.size() - 1);
}

void Grid::insert(int32_t x, int32_t y, int row) {
  int32_t& head = heads_[bucket(x, y)];
  entries_.push_back({x, y, row, head});
  head = static_cast<int32_t>(entries_.size() - 1);
}

// Two boxes can share several cells. The pair belongs to the first of them.
bool Grid::meet_in(int32_t x, int32_t y, Cells cells, const Box& box, const Box& other) const {
  return overlap(box, other) && std::max(cells.x0, cell_of(other.low.x * scale_)) == x &&
         std::max(cells.y0, cell_of(other.low.y * scale_)) == y;
}

std::vector<Pair>& Grid::pairs(const std::vector<int>& rows, const Box* boxes, const uint8_t* flagged) {
  double widths = 0;
  for (const int row : rows) widths += width_of(boxes[row]);
  clear(rows.size(), CELL_SIZE * widths / static_cast<double>(std::max<size_t>(rows.size(), 1)));
  pairs_.clear();

  for (const int row : rows) {
    const Box box = boxes[row];
    const Cells cells = cells_of(box);
    if (too_many(cells)) {
      large_.push_back(row);
      continue;
    }
    for (int32_t y = cells.y0; y <= cells.y1; ++y) {
      for (int32_t x = cells.x0; x <= cells.x1; ++x) {
        for (int32_t at = heads_[bucket(x, y)]; at >= 0; at = entries_[at].next) {
          const Entry& other = entries_[at];
          if (other.x != x || other.y != y || !(flagged[row] | flagged[other.row])) continue;
          if (meet_in(x, y, cells, box, boxes[other.row])) pairs_.push_back({other.row, row});
        }
        insert(x, y, row);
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

void Grid::fill(const std::vector<int>& rows, const Box* boxes, double cell) {
  clear(rows.size(), cell);
  for (const int row : rows) {
    const Cells cells = cells_of(boxes[row]);
    if (too_many(cells)) {
      large_.push_back(row);
      continue;
    }
    for (int32_t y = cells.y0; y <= cells.y1; ++y) {
      for (int32_t x = cells.x0; x <= cells.x1; ++x) insert(x, y, row);
    }
  }
}

void Grid::find(int row, const Box& box, const std::vector<int>& rows, const Box* boxes, const uint8_t* present,
                std::vector<Pair>& found) const {
  const auto take = [&](int other) { found.push_back({std::min(row, other), std::max(row, other)}); };
  const Cells cells = cells_of(box);
  const bool large = too_many(cells);
  for (const int other : large ? rows : large_) {
    if (present[other] && overlap(box, boxes[other])) take(other);
  }
  if (large) return;
  for (int32_t y = cells.y0; y <= cells.y1; ++y) {
    for (int32_t x = cells.x0; x <= cells.x1; ++x) {
      for (int32_t at = heads_[bucket(x, y)]; at >= 0; at = entries_[at].next) {
        const Entry& other = entries_[at];
        if (meet_in(x, y, cells, box, boxes[other.row]) && other.x == x && other.y == y && present[other.row]) {
          take(other.row);
        }
      }
    }
  }
}

}  // namespace fleet
