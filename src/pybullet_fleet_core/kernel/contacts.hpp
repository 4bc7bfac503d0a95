// The pairs that touch, as sorted keys that last from step to step.
#pragma once

#include <cstdint>

#include "buckets.hpp"

namespace fleet {

inline int64_t key_of(int a, int b) { return int64_t{std::min(a, b)} << 32 | std::max(a, b); }

// Those of the ascending `keys` that are not among the ascending `others`.
std::vector<int64_t> difference(const int64_t* keys, size_t count, const int64_t* others, size_t other_count);

class Contacts {
 public:
  // A step calls these three in their order.
  void drop(const uint8_t* awake, int threads);
  void add(const std::vector<int64_t>& keys);
  void sort(int rows, int threads);

  const std::vector<int64_t>& keys() const { return sorted_; }

 private:
  std::vector<int64_t> sorted_;
  Collected<int64_t> unsorted_;
  std::vector<uint32_t> bucket_of_;
  Buckets buckets_;
};

}  // namespace fleet
