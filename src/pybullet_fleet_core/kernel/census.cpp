#include "census.hpp"

#include <atomic>

namespace fleet {
namespace {

constexpr int BLOCK = 32;
constexpr size_t GRAIN = 128;

// The bits that are set in any of a block's items, taken eight bytes at a time, and with `flip` those that are clear.
template <class T>
uint64_t any_bits(const T* column, int first, uint64_t flip = 0) {
  const char* bytes = reinterpret_cast<const char*>(column + first);
  uint64_t bits = 0;
  for (size_t at = 0; at < BLOCK * sizeof(T); at += sizeof bits) {
    uint64_t word;
    std::memcpy(&word, bytes + at, sizeof word);
    bits |= word ^ flip;
  }
  return bits;
}

// Python changes these columns without telling the kernel, so they have to be read.
bool stirs(const World& w, int first) {
  constexpr uint64_t MINUS_ONE = ~uint64_t{0};
  const uint64_t flags = any_bits(w.control, first) | any_bits(w.flexing, first) | any_bits(w.awake, first);
  const uint64_t rows = any_bits(w.blocker, first, MINUS_ONE) | any_bits(w.carrier, first, MINUS_ONE);
  const uint64_t speeds = any_bits(w.velocity, first) | any_bits(w.yaw_rate, first);
  // The shift drops the sign of a zero.
  return (flags | rows | any_bits(w.load, first, MINUS_ONE) | speeds << 1) != 0;
}

}  // namespace

// Returns how many rows rest and are left loose.
size_t Census::take_block(const World& w, size_t block, bool settle, size_t share) {
  const int first = static_cast<int>(block) * BLOCK, last = std::min(first + BLOCK, w.rows);
  if (quiet_[block] && !settle && last == first + BLOCK && !stirs(w, first)) return 0;
  // Each row is written to every list and counted in some, since branches on that would be mispredicted.
  int active_rows[BLOCK], woken_rows[BLOCK], loose_rows[BLOCK], resting_rows[BLOCK];
  uint8_t stays[BLOCK];
  const uint8_t* present = settled_.present.data();
  size_t actives = 0, wokens = 0, looses = 0, restings = 0, missed = 0;
  bool quiet = true;
  for (int row = first; row < last; ++row) {
    const bool solid = w.kit[row] >= 0, awake = w.awake[row];
    const bool active = (w.control[row] | w.flexing[row]) || w.blocker[row] >= 0 || w.yaw_rate[row] != 0 ||
                        !is_zero(w.velocity[row]);
    const bool rests = solid & !active & !awake & (w.carrier[row] < 0) & (w.load[row] == UNLADEN);
    const bool settled = rests & (settle | (present[row] != 0));
    stays[row - first] = settled;
    active_rows[actives] = woken_rows[wokens] = loose_rows[looses] = resting_rows[restings] = row;
    actives += active;
    wokens += solid & !active & awake;
    looses += solid & !settled & (w.load[row] != STOWED);
    restings += rests & settle;
    missed += rests & !settled;
    quiet &= !active && (settled || !solid);
  }
  std::copy_n(stays, last - first, settled_.present.data() + first);
  quiet_[block] = quiet;
  const auto add = [share](Collected<int>& list, const int* rows, size_t count) {
    if (count > 0) list.piece(share).insert(list.piece(share).end(), rows, rows + count);
  };
  add(active_, active_rows, actives);
  add(woken_, woken_rows, wokens);
  add(loose_, loose_rows, looses);
  add(resting_, resting_rows, restings);
  return missed;
}

void Census::take(const World& world, const Box* boxes) {
  const size_t rows = static_cast<size_t>(world.rows), blocks = (rows + BLOCK - 1) / BLOCK;
  // Settling costs about as much for each row as leaving it loose for a step, so it waits until that has paid for it.
  const bool settle = missed_ > settled_.rows.size() || rows < settled_.present.size();
  settled_.present.resize(rows);
  settled_.boxes = boxes;
  quiet_.resize(blocks);
  const auto lists = {&active_, &woken_, &loose_, &resting_};
  for (Collected<int>* list : lists) list->reset(share_count(blocks, GRAIN, world.threads));
  std::atomic<size_t> missed{0};
  parallel_for(blocks, GRAIN, world.threads, [&](size_t begin, size_t end, size_t share) {
    size_t own = 0;
    for (size_t block = begin; block < end; ++block) own += take_block(world, block, settle, share);
    missed += own;
  });
  for (Collected<int>* list : lists) list->join();
  missed_ = settle ? 0 : missed_ + missed;
  if (!settle) return;
  settled_.rows.swap(resting_.join());
  ++settled_.version;
}

}  // namespace fleet
