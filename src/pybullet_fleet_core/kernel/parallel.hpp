// Splitting a loop over threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace fleet {

// Calls job(share) once for each of [0, shares), on this thread and up to `threads` - 1 others, which sleep between
// calls. If jobs throw, this throws what the lowest share did. A job must not call this again.
void run_shares(size_t shares, int threads, const std::function<void(size_t)>& job);

// Several shares for each thread, so that one that is late or slow holds up little.
inline size_t share_count(size_t count, size_t grain, int threads) {
  return threads < 2 ? 1 : std::clamp<size_t>(count / grain, 1, 16 * static_cast<size_t>(threads));
}

// Calls work(begin, end, share) on `share_count` shares of [0, count), each of at least `grain` items, which should
// cost more than waking a thread. The result must not depend on the split: each item writes only its own output.
template <class Work>
void parallel_for(size_t count, size_t grain, int threads, const Work& work) {
  const size_t shares = share_count(count, grain, threads);
  const auto job = [&](size_t share) { work(count * share / shares, count * (share + 1) / shares, share); };
  run_shares(shares, threads, std::cref(job));
}

// The same with a call of work(item) for each item.
template <class Item, class Work>
void parallel_each(const std::vector<Item>& items, size_t grain, int threads, const Work& work) {
  parallel_for(items.size(), grain, threads, [&](size_t begin, size_t end, size_t) {
    for (size_t index = begin; index < end; ++index) work(items[index]);
  });
}

// A list to which each share of a loop adds a piece. Its order is that of a loop that was not split.
template <class T>
class Collected {
 public:
  void reset(size_t shares) {
    if (pieces_.size() < shares) pieces_.resize(shares);
    for (Piece& piece : pieces_) piece.items.clear();
  }

  std::vector<T>& piece(size_t share) { return pieces_[share].items; }

  std::vector<T>& join() {
    std::vector<T>& all = pieces_[0].items;
    for (size_t share = 1; share < pieces_.size(); ++share) {
      all.insert(all.end(), piece(share).begin(), piece(share).end());
      piece(share).clear();
    }
    return all;
  }

  // The list as it was last joined.
  const std::vector<T>& all() const { return pieces_[0].items; }

  // Makes the list anew, with work(begin, end, piece) on the shares of [0, count).
  template <class Work>
  std::vector<T>& collect(size_t count, size_t grain, int threads, const Work& work) {
    reset(share_count(count, grain, threads));
    parallel_for(count, grain, threads, [&](size_t from, size_t to, size_t share) { work(from, to, piece(share)); });
    return join();
  }

 private:
  // On a cache line of its own, since each item that is added changes it.
  struct alignas(64) Piece {
    std::vector<T> items;
  };

  std::vector<Piece> pieces_{1};
};

}  // namespace fleet
