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

// Written so that NaN, too, gives a cell. The offset makes truncation round down.
inline int32_t cell_of(double scaled) {
  constexpr double LAST_CELL = 1 << 30;
  const double shifted = scaled + LAST_CELL / 2;
  return static_cast<int32_t>(shifted > 0 ? (shifted < LAST_CELL ? shifted : LAST_CELL) : 0);
}

// Neighbours along x get neighbouring buckets, which keeps a fleet that was spawned in order in the cache.
inline uint32_t hash_of(int32_t x, int32_t y) {
  return static_cast<uint32_t>(y) * 0x9E3779B1u + static_cast<uint32_t>(x);
}

class Grid {
 public:
  // The pairs of `rows`, which ascend, whose boxes overlap and of which at least one is flagged.
  // The list is valid until the next call.
  std::vector<Pair>& pairs(const std::vector<int>& rows, const Box* boxes, const uint8_t* flagged);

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
