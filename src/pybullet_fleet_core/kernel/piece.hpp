// One convex part in motion, and the moment at which two of them first touch.
#pragma once

#include "convex.hpp"

namespace fleet {

struct Span {
  double low, high;
};

// Time runs from 0 to 1 over the sweep.
struct Piece {
  Piece(int64_t kind, Vec half, Vec centre, int64_t bits) : shape{kind, half, centre, {}, {}}, mask(bits) {}

  Convex shape;  // At time 0.
  Vec shift;     // Of the body, which also turns by `turn` about the vertical through `pivot`.
  Vec pivot;
  double turn = 0;
  Vec slide, spin;             // What joints add, in the world's axes at time 0.
  double swing = 0, flex = 0;  // The farthest that the turn, and the joints, move the surface.
  Box box;                     // Around all that it sweeps.
  double top = 0;              // The highest that it gets, should it be floor to something.
  int64_t mask;
  int owner = -1;

  Convex at(double time) const;

  // What it covers along a unit vector or more, the body's shift aside.
  Span span(Vec axis) const {
    const double middle = dot(shape.centre, axis), stretch = dot(shape.stretch, axis);
    const double half = dot(abs(unrotated(shape.rotation, axis)), shape.half) + swing + flex;
    return {middle - half + std::min(stretch, 0.0), middle + half + std::max(stretch, 0.0)};
  }
};

// The first time up to `until` at which the pieces are within `margin`, or INF. With `flat`, as seen from above.
double touch_time(const Piece& a, const Piece& b, bool flat, double margin, double until = 1);

// For pieces that touch at time 0, of which `b` stands: 0 if `a` moves further in, and else when it next would.
double deepening_time(Piece a, const Piece& b, bool flat);

}  // namespace fleet
