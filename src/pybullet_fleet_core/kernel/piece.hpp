// One convex part in motion, and the moment at which two of them first touch.
#pragma once

#include "convex.hpp"

namespace fleet {

// Time runs from 0 to 1 over the sweep.
struct Piece {
  Convex shape;  // At time 0.
  Vec shift;     // Of the body, which also turns by `turn` about the vertical through `pivot`.
  Vec pivot;
  double turn = 0;
  Vec slide, spin;             // What joints add, in the world's axes at time 0.
  double swing = 0, flex = 0;  // The farthest that the turn, and the joints, move the surface.
  Box box;                     // Around all that it sweeps.
  double top = 0;              // Of the shape at time 0.
  int64_t mask = 0;
  int owner = -1;

  Convex at(double time) const;
};

// The first time at which the pieces are within `margin`, or INF. With `flat`, as seen from above.
double touch_time(const Piece& a, const Piece& b, bool flat, double margin);

}  // namespace fleet
