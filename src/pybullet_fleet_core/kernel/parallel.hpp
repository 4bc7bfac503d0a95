// Splitting a loop over threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <vector>

namespace fleet {

// Calls work(begin, end, share) on shares of [0, count), each of at least `grain` items, which should cost far more
// than starting a thread. No thread outlives the call, so the process can fork. The result must not depend on the
// split: each item writes only its own output.
template <class Work>
void parallel_for(size_t count, size_t grain, int threads, const Work& work) {
  const size_t shares = std::min<size_t>(threads, count / grain);
  if (shares < 2) return work(0, count, 0);
  std::vector<std::future<void>> others;
  for (size_t share = 1; share < shares; ++share) {
    others.push_back(std::async(std::launch::async | std::launch::deferred,
                                [=, &work] { work(count * share / shares, count * (share + 1) / shares, share); }));
  }
  work(0, count / shares, 0);
  for (auto& other : others) other.get();
}

}  // namespace fleet
