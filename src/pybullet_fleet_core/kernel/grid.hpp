// Hash grids over x and y, which tell what boxes may overlap a given one.
//
// A box is entered once, in the cell of its low corner, and a search reaches back by the width of the widest box. Boxes
// of very different sizes are on different levels, so that a few huge ones do not widen every search. Cells that are
// neighbours along x are neighbours in memory, so a search reads one run of entries for each y, four at a time.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "buckets.hpp"
#include "vec.hpp"

namespace fleet {

// A box from above. Rounding keeps the order of numbers, so the outlines of boxes that overlap do too.
struct Outline {
  float x0, y0, x1, y1;

  float width() const { return std::max(x1 - x0, y1 - y0); }
};

class Grid {
 public:
  // Take the outlines of `rows`. Returns their typical width, on which a few huge ones have no bearing.
  double measure(const std::vector<int>& rows, const Box* boxes, int threads);

  // Enter the rows that were measured, for searches of about `width`. Without `flagged`, no row is.
  void fill(const std::vector<int>& rows, const uint8_t* flagged, double width, int threads);

  // The entries, among which neighbours in space are neighbours. Searches that go in this order stay in the cache.
  Outline outline(size_t at) const { return {x0_[at], y0_[at], x1_[at], y1_[at]}; }
  int row(size_t at) const { return ranks_[at] & ~UNFLAGGED; }
  bool flagged(size_t at) const { return ranks_[at] < UNFLAGGED; }

  // Calls visit(row) once for each row whose outline overlaps `own`, but for the flagged ones up to `after`.
  template <class Visit>
  void find(const Outline& own, int after, const Visit& visit) const {
    for (const Level& level : levels_) {
      const uint32_t* starts = buckets_.starts() + level.first;
      const Ints cells = level.cells(Floats{own.x0, own.y0, own.x1, own.y1} - level.back);
      const int32_t x0 = cells[0], y0 = cells[1], x1 = cells[2], y1 = cells[3];
      const uint32_t span = static_cast<uint32_t>(x1 - x0) + 1;
      if (uint64_t{span} * (static_cast<uint32_t>(y1 - y0) + 1) >= level.buckets) {
        scan(starts[0], starts[level.buckets], own, after, [&](uint32_t at) { visit(row(at)); });
        continue;
      }
      for (int32_t y = y0; y <= y1; ++y) {
        // The runs of two values of y can share buckets.
        const auto hit = [&](uint32_t at) {
          if (level.cells(Floats{0, y0_[at], 0, 0})[1] == y) visit(row(at));
        };
        const uint32_t first = level.bucket(x0, y), last = first + span;
        scan(starts[first], starts[std::min(last, level.buckets)], own, after, hit);
        if (last > level.buckets) scan(starts[0], starts[last - level.buckets], own, after, hit);
      }
    }
  }

 private:
  using Floats = float __attribute__((vector_size(16)));
  using Ints = int32_t __attribute__((vector_size(16)));

  static constexpr int32_t UNFLAGGED = 1 << 30;
  static constexpr uint32_t LANES = 4;
  static constexpr size_t SIZES = 64;

  struct Level {
    Floats back{}, scale{};  // For the numbers of an outline: how far a search reaches back, and cells per metre.
    uint32_t count = 0, first = 0, buckets = 1;

    // Any function that never falls would do. This one gives NaN a cell, too.
    Ints cells(Floats sides) const {
      constexpr float LAST = 1 << 29;
      constexpr Floats MOST{LAST, LAST, LAST, LAST};
      sides *= scale;
      sides = sides > -MOST ? sides : -MOST;
      return __builtin_convertvector(sides < MOST ? sides : MOST, Ints);
    }

    // Multiples of the golden ratio spread the runs evenly over the buckets.
    uint32_t bucket(int32_t x, int32_t y) const {
      const uint64_t share = static_cast<uint32_t>(y) * 0x9E3779B1u;
      return (static_cast<uint32_t>(share * buckets >> 32) + static_cast<uint32_t>(x)) & (buckets - 1);
    }
  };

  // The outlines whose widths are between the same two powers of two.
  struct Size {
    uint32_t count = 0;
    float widest = 0;
  };

  template <class Lanes, class T>
  static Lanes lanes(const std::vector<T>& items, uint32_t at) {
    Lanes loaded;
    std::memcpy(&loaded, items.data() + at, sizeof loaded);
    return loaded;
  }

  static unsigned bits_of(Ints truths) {
#ifdef __SSE2__
    return static_cast<unsigned>(_mm_movemask_ps(reinterpret_cast<__m128>(truths)));
#else
    return static_cast<unsigned>((truths[0] & 1) | (truths[1] & 2) | (truths[2] & 4) | (truths[3] & 8));
#endif
  }

  template <class Hit>
  [[gnu::always_inline]] void scan(uint32_t at, uint32_t end, const Outline& own, int after, const Hit& hit) const {
    // An empty run is read too: a branch on that would be mispredicted, which costs more.
    do {
      const Ints truths = (lanes<Floats>(x0_, at) <= own.x1) & (lanes<Floats>(x1_, at) >= own.x0) &
                          (lanes<Floats>(y0_, at) <= own.y1) & (lanes<Floats>(y1_, at) >= own.y0) &
                          (lanes<Ints>(ranks_, at) > after) & (Ints{0, 1, 2, 3} < static_cast<int32_t>(end - at));
      for (unsigned bits = bits_of(truths); bits; bits &= bits - 1) hit(at + __builtin_ctz(bits));
      at += LANES;
    } while (at < end);
  }

  static size_t size_of(float width);
  std::array<uint8_t, SIZES> choose_levels(double width, double spare);

  std::vector<Outline> outlines_;                // In the order of the rows.
  std::vector<std::array<Size, SIZES>> sizes_;   // For each share, and in the end all in the first.
  std::vector<Level> levels_;
  std::vector<uint32_t> keys_;
  Buckets buckets_;
  std::vector<float> x0_, y0_, x1_, y1_;  // The entries, by bucket.
  std::vector<int32_t> ranks_;            // The row of each, with UNFLAGGED if it is.
};

}  // namespace fleet
