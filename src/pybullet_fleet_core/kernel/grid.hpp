// The broad phase: which boxes overlap, found with a hash grid over x and y.
#pragma once

#include <cstdint>
#include <vector>

#include "vec.hpp"

namespace fleet {

struct Pair {
  int low, high;
};

class Grid {
 public:
  // The pairs of `rows`, which ascend, whose boxes overlap and of which at least one is flagged.
  // The list is valid until the next call.
  const std::vector<Pair>& pairs(const std::vector<int>& rows, const Box* boxes, const uint8_t* flagged);

 private:
  struct Entry {
    int32_t x, y, row, next;
  };

  std::vector<int32_t> heads_;
  std::vector<Entry> entries_;
  std::vector<int> large_;
  std::vector<Pair> pairs_;
};

}  // namespace fleet
