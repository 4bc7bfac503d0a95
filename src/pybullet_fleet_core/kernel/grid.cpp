#include "grid.hpp"

namespace fleet {
namespace {

constexpr size_t GRAIN = 4096;
// A cell's sides, in reaches of a typical search. Each y costs a run of its own, and each x next to nothing.
constexpr float CELL_X = 1.0, CELL_Y = 4.0;
// So few entries are quicker to compare than to look up.
constexpr uint32_t FEW = 16;
// How many powers of two a level's widest may be above its commonest.
constexpr size_t LEVEL_SPREAD = 2;
// The float exponent of the narrowest size, which is 2^-20 m.
constexpr int NARROWEST = 127 - 20;

}  // namespace

size_t Grid::size_of(float width) {
  uint32_t bits;
  std::memcpy(&bits, &width, sizeof bits);
  return static_cast<size_t>(std::clamp(static_cast<int>(bits >> 23) - NARROWEST, 0, static_cast<int>(SIZES) - 1));
}

double Grid::measure(const std::vector<int>& rows, const Box* boxes, int threads) {
  outlines_.resize(rows.size());
  sizes_.assign(share_count(rows.size(), GRAIN, threads), {});
  parallel_for(rows.size(), GRAIN, threads, [&](size_t begin, size_t end, size_t share) {
    for (size_t index = begin; index < end; ++index) {
      const auto& [low, high] = boxes[rows[index]];
      const Outline outline{static_cast<float>(low.x), static_cast<float>(low.y), static_cast<float>(high.x),
                            static_cast<float>(high.y)};
      outlines_[index] = outline;
      Size& size = sizes_[share][size_of(outline.width())];
      ++size.count;
      if (outline.width() > size.widest) size.widest = outline.width();
    }
  });
  double exponents = 0;
  for (size_t size = 0; size < SIZES; ++size) {
    Size& all = sizes_[0][size];
    for (size_t share = 1; share < sizes_.size(); ++share) {
      all = {all.count + sizes_[share][size].count, std::max(all.widest, sizes_[share][size].widest)};
    }
    exponents += static_cast<double>(all.count * size);
  }
  return std::exp2(exponents / std::max(static_cast<double>(rows.size()), 1.0) + (NARROWEST - 127) + 0.5);
}

// Returns the level of each size. Each has at least `spare` buckets for an entry.
std::array<uint8_t, Grid::SIZES> Grid::choose_levels(double width, double spare) {
  const std::array<Size, SIZES>& sizes = sizes_[0];
  std::array<uint8_t, SIZES> level_of{};
  levels_.clear();
  for (size_t size = 0, commonest = 0; size < SIZES; ++size) {
    if (sizes[size].count == 0) continue;
    const bool anew = levels_.empty() || (size > commonest + LEVEL_SPREAD && levels_.back().count > FEW);
    if (anew) levels_.emplace_back();
    if (anew || sizes[size].count >= sizes[commonest].count) commonest = size;
    levels_.back().count += sizes[size].count;
    // The width was rounded, perhaps down.
    const float reach = std::max(levels_.back().back[0], sizes[size].widest * (1 + 1e-6f));
    levels_.back().back = Floats{reach, reach, 0, 0};
    level_of[size] = static_cast<uint8_t>(levels_.size() - 1);
  }
  uint32_t first = 0;
  for (Level& level : levels_) {
    level.scale = 1 / (Floats{CELL_X, CELL_Y, CELL_X, CELL_Y} * (level.back[0] + static_cast<float>(width)));
    while (level.count > FEW && level.buckets < level.count * spare) level.buckets *= 2;
    level.first = first;
    first += level.buckets;
  }
  return level_of;
}

void Grid::fill(const std::vector<int>& rows, const uint8_t* flagged, double width, int threads) {
  // Empty buckets shorten the runs. They cost time only here, and a grid without flagged rows lasts for many steps.
  const std::array<uint8_t, SIZES> level_of = choose_levels(width, flagged ? 1.5 : 3);
  if (rows.empty()) return;
  keys_.resize(rows.size());
  parallel_for(rows.size(), 2 * GRAIN, threads, [&](size_t begin, size_t end, size_t) {
    for (size_t index = begin; index < end; ++index) {
      const Outline& outline = outlines_[index];
      const Level& level = levels_[level_of[size_of(outline.width())]];
      const Ints cells = level.cells(Floats{outline.x0, outline.y0, outline.x1, outline.y1});
      keys_[index] = level.first + level.bucket(cells[0], cells[1]);
    }
  });
  for (std::vector<float>* side : {&x0_, &y0_, &x1_, &y1_}) side->resize(rows.size() + LANES);
  ranks_.resize(rows.size() + LANES);
  buckets_.sort(keys_, levels_.back().first + levels_.back().buckets, threads, [&](size_t index, uint32_t at) {
    const Outline outline = outlines_[index];
    x0_[at] = outline.x0;
    y0_[at] = outline.y0;
    x1_[at] = outline.x1;
    y1_[at] = outline.y1;
    ranks_[at] = rows[index] | (flagged && flagged[rows[index]] ? 0 : UNFLAGGED);
  });
}

}  // namespace fleet
