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
  void keep_up(const Settled& settled, double width, size_t queries);

  Grid loose_, settled_;
  int64_t version_ = -1;
  double settled_width_ = 0, cell_ = 0;
  size_t misfits_ = 0;  // The queries that the cells did not suit.
};

}  // namespace fleet
