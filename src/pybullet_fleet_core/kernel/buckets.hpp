// A counting sort on all threads.
#pragma once

#include <cstdint>

#include "parallel.hpp"

namespace fleet {

class Buckets {
 public:
  // Calls place(index, at) with the place of each of `keys` in their stable order. Each is below `buckets`.
  template <class Place>
  void sort(const std::vector<uint32_t>& keys, size_t buckets, int threads, const Place& place) {
    starts_.resize(buckets + 1);
    starts_[buckets] = static_cast<uint32_t>(keys.size());
    // Each share has a range of the buckets and reads all the keys, so many shares would gain nothing.
    const size_t shares = std::min({keys.size() / GRAIN, static_cast<size_t>(threads), MOST_SHARES});
    if (shares < 2) return sort_range(keys.data(), keys.size(), [](size_t at) { return at; }, 0, buckets, 0, place);
    if (chosen_.size() < shares) chosen_.resize(shares);
    run_shares(shares, threads, [&](size_t share) {
      const size_t first = buckets * share / shares, last = buckets * (share + 1) / shares;
      chosen_[share].resize(keys.size());
      uint32_t* chosen = chosen_[share].data();
      size_t count = 0, below = 0;
      for (size_t index = 0; index < keys.size(); ++index) {
        chosen[count] = static_cast<uint32_t>(index);
        count += keys[index] - first < last - first;
        below += keys[index] < first;
      }
      sort_range(keys.data(), count, [chosen](size_t at) { return chosen[at]; }, first, last, below, place);
    });
  }

  // Where each bucket begins, and after them where the last one ends.
  const uint32_t* starts() const { return starts_.data(); }

 private:
  static constexpr size_t GRAIN = 4096, MOST_SHARES = 4;

  template <class Index, class Place>
  void sort_range(const uint32_t* keys, size_t count, const Index& index, size_t first, size_t last, size_t below,
                  const Place& place) {
    uint32_t* starts = starts_.data();
    std::fill(starts + first, starts + last, 0);
    for (size_t at = 0; at < count; ++at) ++starts[keys[index(at)]];
    uint32_t end = static_cast<uint32_t>(below);
    for (size_t bucket = first; bucket < last; ++bucket) starts[bucket] = end += starts[bucket];
    for (size_t at = count; at-- > 0;) place(index(at), --starts[keys[index(at)]]);
  }

  std::vector<uint32_t> starts_;
  std::vector<std::vector<uint32_t>> chosen_;
};

}  // namespace fleet
