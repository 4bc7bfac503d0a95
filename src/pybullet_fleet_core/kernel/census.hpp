// Which rows a step has to deal with. A block of rows in which nothing stirs costs one pass of vector instructions.
#pragma once

#include "broad_phase.hpp"
#include "world.hpp"

namespace fleet {

class Census {
 public:
  // Sort all rows into the lists, which ascend. `boxes` is by row.
  void take(const World& world, const Box* boxes);

  // The rows whose drive or joints have something to do.
  const std::vector<int>& active() const { return active_.all(); }

  // The other rows with a kit that are awake.
  const std::vector<int>& woken() const { return woken_.all(); }

  // The rows that have a kit, and are neither settled nor stowed on a robot.
  const std::vector<int>& loose() const { return loose_.all(); }

  const Settled& settled() const { return settled_; }

 private:
  size_t take_block(const World& world, size_t block, bool settle, size_t share);

  Collected<int> active_, woken_, loose_, resting_;
  Settled settled_;
  std::vector<uint8_t> quiet_;  // For each block, whether all its rows were settled, or idle and without a kit.
  size_t missed_ = 0;           // How often a row that rests was left loose, since rows were last settled.
};

}  // namespace fleet
