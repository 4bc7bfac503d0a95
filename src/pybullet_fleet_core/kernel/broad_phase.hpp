// The broad phase of a scene in which most things stand still. Those are kept in a grid from step to step. Which rows
// they are depends on the past, but the pairs that are found do not.
#pragma once

#include "grid.hpp"

namespace fleet {

// Rows whose boxes have not changed since `version` last did.
struct Settled {
  std::vector<int> rows;         // Those that were settled then.
  std::vector<uint8_t> present;  // For every row, whether it still is.
  const Box* boxes = nullptr;
  int64_t version = 0;
};

class BroadPhase {
 public:
  // As Grid::pairs over the `loose` rows and the settled ones together. None of the latter may be flagged.
  const std::vector<Pair>& pairs(const std::vector<int>& loose, const Box* boxes, const uint8_t* flagged,
                                 const Settled& settled);

 private:
  // A box from above, in steps much finer than a cell. Most misses are told from it, without reading the box itself.
  struct Outline {
    int32_t x0, x1, y0, y1;
  };

  struct Entry {
    Outline outline;
    int32_t row;
  };

  Outline outline_of(const Box& box) const;
  template <class Visit>
  bool for_buckets(Outline outline, const Visit& visit) const;
  void fill(const Settled& settled);
  void keep_up(const Settled& settled, double width, size_t queries);
  void find(int row, const Box& box, const Settled& settled, std::vector<Pair>& found) const;

  Grid loose_;
  std::vector<int32_t> starts_;  // Where in `entries_` each bucket begins.
  std::vector<Entry> entries_;
  std::vector<int> large_;
  size_t buckets_ = 0;
  double scale_ = 1;
  int64_t version_ = -1;
  double settled_width_ = 0, cell_ = 0;
  size_t misfits_ = 0;  // The queries that the cells did not suit.
};

}  // namespace fleet
