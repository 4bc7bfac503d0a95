// What the files of the protective stop share.
#pragma once

#include "cargo.hpp"
#include "parallel.hpp"

namespace fleet {

constexpr size_t SWEEP_GRAIN = 256;

inline double room(const World& world, int row) {
  return row >= 0 && world.drive[row] == DIFFERENTIAL && world.kit[row] >= 0 ? laden_bounds(world, row).room : 0;
}

// Wide enough for either to turn round and leave.
inline double standoff(const World& world, int a, int b) {
  return STANDOFF + std::max(room(world, a), room(world, b));
}

// With `anew`, objects that touch already are left out.
inline double first_touch(const World& world, Collider& collider, const Body& a, const Body& b, bool anew) {
  double first = INF;
  with_cargo(world, a, [&](const Body& ours) {
    with_cargo(world, b, [&](const Body& theirs) {
      if (const double time = collider.first_touch(ours, theirs); time > 0 || !anew) first = std::min(first, time);
    });
  });
  return first;
}

// What ask(collider, item, answers) adds to `answers` for each item, computed on all threads.
template <class Item, class Answer, class Ask>
std::vector<Answer>& ask_all(const World& world, const std::vector<Item>& items, Collected<Answer>& answers,
                             const Ask& ask) {
  return answers.collect(items.size(), SWEEP_GRAIN, world.threads, [&](size_t begin, size_t end, auto& piece) {
    Collider collider(world);
    for (size_t index = begin; index < end; ++index) ask(collider, items[index], piece);
  });
}

}  // namespace fleet
