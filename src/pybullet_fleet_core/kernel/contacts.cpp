#include "contacts.hpp"

namespace fleet {
namespace {

constexpr size_t GRAIN = 8192;

}  // namespace

std::vector<int64_t> difference(const int64_t* keys, size_t count, const int64_t* others, size_t other_count) {
  std::vector<int64_t> absent(count);
  size_t at = 0, other_at = 0, kept = 0;
  // Without branches: which of the two is ahead is close to random.
  while (at < count && other_at < other_count) {
    const int64_t key = absent[kept] = keys[at], other = others[other_at];
    kept += key < other;
    at += key <= other;
    other_at += other <= key;
  }
  absent.erase(std::copy(keys + at, keys + count, absent.begin() + kept), absent.end());
  return absent;
}

void Contacts::drop(const uint8_t* awake, int threads) {
  unsorted_.collect(sorted_.size(), 2 * GRAIN, threads, [&](size_t begin, size_t end, std::vector<int64_t>& kept) {
    const auto sleeps = [awake](int64_t key) { return !(awake[key >> 32] | awake[key & 0xFFFFFFFF]); };
    std::copy_if(sorted_.begin() + begin, sorted_.begin() + end, std::back_inserter(kept), sleeps);
  });
}

void Contacts::add(const std::vector<int64_t>& keys) {
  std::vector<int64_t>& all = unsorted_.join();
  all.insert(all.end(), keys.begin(), keys.end());
}

// Into about as many ranges of lower rows as there are keys, which leaves little to compare.
void Contacts::sort(int rows, int threads) {
  const std::vector<int64_t>& keys = unsorted_.all();
  int shift = 0;
  while (static_cast<size_t>(rows >> shift) > keys.size()) ++shift;
  const size_t buckets = static_cast<size_t>(rows >> shift) + 1;
  bucket_of_.resize(keys.size());
  for (size_t index = 0; index < keys.size(); ++index) {
    bucket_of_[index] = static_cast<uint32_t>(keys[index] >> 32 >> shift);
  }
  sorted_.resize(keys.size());
  buckets_.sort(bucket_of_, buckets, threads, [&](size_t index, uint32_t at) { sorted_[at] = keys[index]; });
  parallel_for(buckets, GRAIN / 4, threads, [&](size_t begin, size_t end, size_t) {
    const uint32_t* starts = buckets_.starts();
    for (size_t bucket = begin; bucket < end; ++bucket) {
      if (starts[bucket + 1] - starts[bucket] < 2) continue;
      std::sort(sorted_.begin() + starts[bucket], sorted_.begin() + starts[bucket + 1]);
    }
  });
}

}  // namespace fleet
