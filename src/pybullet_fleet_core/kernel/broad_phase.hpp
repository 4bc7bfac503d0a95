// The broad phase of a scene in which most things stand still. Those are kept in a grid from step to step. Which rows
// they are depends on the past, but the pairs that are found do not.
#pragma once

#include "grid.hpp"

namespace fleet {

struct Pair {
  int low, high;
};

// Rows whose boxes have not changed since `version` last did.
struct Settled {
  std::vector<int> rows;         // Those that were settled then.
  std::vector<uint8_t> present;  // For every row, whether it still is.
  const Box* boxes = nullptr;
  int64_t version = 0;
};

class BroadPhase {
 public:
  // The pairs of `loose` and settled rows whose boxes overlap, and of which at least one is flagged. No settled row may
  // be. They come in no particular order, and the list is valid until the next call.
  const std::vector<Pair>& pairs(const std::vector<int>& loose, const Box* boxes, const uint8_t* flagged,
                                 const Settled& settled, int threads);

 private:
  void keep_up(const Settled& settled, double width, size_t searches, int threads);

  Grid loose_, settled_;
  Collected<Pair> pairs_;
  int64_t version_ = -1;
  double width_ = 0;    // Of the searches that the settled grid was made for.
  size_t misfits_ = 0;  // The searches that it did not suit.
};

}  // namespace fleet
