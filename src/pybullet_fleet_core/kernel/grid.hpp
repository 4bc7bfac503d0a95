// The broad phase: which boxes overlap, found with a hash grid over x and y.
#pragma once

#include <cstdint>
#include <vector>

#include "vec.hpp"

namespace fleet {

struct Pair {
  int low, high;
};

inline double width_of(const Box& box) { return std::max(box.high.x - box.low.x, box.high.y - box.low.y); }

class Grid {
 public:
  // The pairs of `rows`, which ascend, whose boxes overlap and of which at least one is flagged.
  // The list is valid until the next call.
  std::vector<Pair>& pairs(const std::vector<int>& rows, const Box* boxes, const uint8_t* flagged);

  // Take in `rows`, in cells of this size, for `find`.
  void fill(const std::vector<int>& rows, const Box* boxes, double cell);

  // Append a pair of `row` with each of the `rows` that were filled in whose box overlaps `box`. Only those that are
  // `present` count, and their boxes must be as they were.
  void find(int row, const Box& box, const std::vector<int>& rows, const Box* boxes, const uint8_t* present,
            std::vector<Pair>& found) const;

 private:
  struct Entry {
    int32_t x, y, row, next;
  };

  struct Cells {
    int32_t x0, x1, y0, y1;
  };

  void clear(size_t rows, double cell);
  Cells cells_of(const Box& box) const;
  bool too_many(Cells cells) const;
  size_t bucket(int32_t x, int32_t y) const;
  void insert(int32_t x, int32_t y, int row);
  bool meet_in(int32_t x, int32_t y, Cells cells, const Box& box, const Box& other) const;

  double scale_ = 1;
  int64_t most_cells_ = 0;
  std::vector<int32_t> heads_;
  std::vector<Entry> entries_;
  std::vector<int> large_;
  std::vector<Pair> pairs_;
};

}  // namespace fleet
