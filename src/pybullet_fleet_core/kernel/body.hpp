// Whole objects in motion, tested against each other and against the static scenery.
#pragma once

#include <vector>

#include "piece.hpp"

namespace fleet {

// An object that has a kit, from its pose at the start of the step through some motion.
struct Body {
  // An aggregate this large would be cleared with a string instruction, which is slow to start.
  Body(int own_row, Vec at, Quat facing) : row(own_row), position(at), orientation(facing), pivot(at) {}

  int row;
  Vec position;
  Quat orientation;
  double turned = 0;  // How far that pose is turned from the true one, so that cargo can be placed to match.
  Vec shift;
  double turn = 0;       // About the vertical through `pivot`, which for cargo is its carrier's origin.
  Vec pivot;
  Drag drag;
  bool bending = false;  // Whether the motion of its joints counts.
  Vec stretch;           // It stands for all that it covers while it is shifted by this.

  bool dragged() const { return !is_zero(drag.slide) || !is_zero(drag.spin); }
  bool flexes() const { return bending || dragged(); }
  bool moves() const { return !is_zero(shift) || turn != 0 || flexes(); }
};

inline Body standing(const World& world, int row) { return {row, world.position[row], world.orientation[row]}; }

inline bool upright(const Body& body) { return body.orientation.x == 0 && body.orientation.y == 0; }

inline const KitBounds& bounds_of(const World& world, int row) { return world.kit_bounds[world.kit[row]]; }

// The farthest that a spin about a kit's origin moves any point of it. Each part takes the chord and turns on its own.
inline double spun_by(Vec spin, const KitBounds& bounds) {
  return is_zero(spin) ? 0 : norm(spin) * (norm(bounds.centre) + 3 * norm(bounds.half));
}

inline Box rest_box(const KitBounds& bounds, Vec position, const Mat& rotation) {
  return around(position + rotation * bounds.centre, extent(rotation, bounds.half));
}

// The box around all that a body sweeps, if its parts are within `bounds`.
Box swept_box(const KitBounds& bounds, const Body& body);

// What reaches no higher than this is floor to a body.
double ground_of(const World& world, const Body& body);

// Whether the box of any static part that rises above `ground` overlaps `reach`.
bool near_statics(const World& world, const Box& reach, double ground);

// The same for any body whose swept box, grown by half the gap, is within `box`. Its ground is above that one's bottom.
inline bool near_statics(const World& world, const Box& box) {
  return near_statics(world, grown(box, world.gap()), box.low.z + (world.gap() + TOLERANCE) / 2);
}

struct Hit {
  double time = INF;
  int owner = -1;
};

// Holds scratch space, so each thread needs its own.
class Collider {
 public:
  explicit Collider(const World& world) : world_(world) {}

  bool touch(const Body& a, const Body& b);
  std::vector<int> touched_statics(const Body& a);
  double first_touch(const Body& a, const Body& b);

  // When `a` would run into `b`, which stands, or into static scenery if `b` is null. What it touches already counts
  // only if it moves toward that.
  Hit first_obstacle(const Body& a, const Body* b);

 private:
  struct Cut {
    std::vector<Piece> pieces;
    Mat rotation;
    Box rest, swept;
    double ground;
    bool flat, robot;
  };

  struct Candidate {
    const Piece *piece, *other;
    double earliest;
  };

  void place(const Body& body, Cut& out) const;  // All but the pieces, which most tests never need.
  void cut(const Body& body, Cut& out) const;
  bool hulls_miss(const Body& a, const Body& b) const;
  bool load(const Body& a, const Body& b);
  bool load_statics(const Body& a);
  enum class Wanted { ANY, FIRST, DEEPENING };

  double touch_of(const Piece& other, Wanted wanted) const;
  void list_candidates();
  Hit first_hit();
  void excuse_what_is_left_behind(Vec shift);

  const World& world_;
  Cut a_, b_;
  std::vector<double> times_;
  std::vector<Candidate> candidates_;
  std::vector<std::pair<Span, Span>> spans_;
};

}  // namespace fleet
