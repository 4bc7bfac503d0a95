// The kernel's view of the Python side's arrays. _state/table.py, _backends/scene.py, _backends/parts.py and
// _backends/constants.py say what each array and constant means.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "vec.hpp"

namespace fleet {

enum Drive : int8_t { NO_DRIVE, OMNI, DIFFERENTIAL };
enum Control : int8_t { IDLE, FOLLOW_PATH, FOLLOW_TWIST };
enum CollisionMode : int8_t { DISABLED, STATIC, FLAT, SOLID };
enum Role : int8_t { PLAIN, SLOTCAR, FIXTURE };
enum Kind : int64_t { BOX, SPHERE, CYLINDER, CAPSULE, ELLIPSOID, HULL };
enum Signal : uint8_t { ARRIVED = 1, GAVE_UP = 2, HARD_STOP = 4, HELD = 8, HALTED = 16 };

constexpr double TOLERANCE = 1e-4;
constexpr double REACHED = 1e-3;
constexpr double ALIGNED = 1e-9;
constexpr double CREEP = 1e-3;
constexpr double STANDOFF = 0.05;
constexpr double ANGULAR_STANDOFF = 0.02;
constexpr double LOOKAHEAD = 8.0;
constexpr double LEAST_LOOKAHEAD = 1.5;
constexpr double LANE_OVERRUN = 0.01;
constexpr double TIE = 1e-3;
constexpr double SLOTCAR_REACHED = 0.02;
constexpr double STATIONARY = 0.01;
constexpr double CHARGER_REACH = 0.3;
constexpr double CHARGER_HEIGHT = 0.5;

// An array that is indexed by numbers from other arrays, and is therefore checked on each use.
template <class T>
struct Checked {
  const T* data = nullptr;
  int64_t size = 0;

  const T* range(int64_t first, int64_t count) const {
    if (first < 0 || count < 1 || first > size || count > size - first) {
      throw std::out_of_range("an index in the simulation's arrays is out of range");
    }
    return data + first;
  }
  const T& operator[](int64_t index) const { return *range(index, 1); }
};

struct Limits {
  double speed, accel, angular_speed, angular_accel;
};

struct Twist {
  Vec linear;
  double angular;
};

struct Slotcar {
  double ahead, radius, brake;
};

struct Battery {
  double energy, charge_rate, power, resistance, mass, inertia, angular_accel;
};

struct Speeds {
  double linear, angular;
};

struct KitRange {
  int64_t first, count;
};

struct KitBounds {
  Vec centre, half;
  double reach, room, flex;
};

// The bounds of a kit in `box`, with its joints at rest.
inline KitBounds kit_bounds(const Box& box) {
  const Vec nearest = min(-box.low, box.high);
  const double reach = norm_xy(max(-box.low, box.high)), inner = std::max(std::min(nearest.x, nearest.y), 0.0);
  return {(box.low + box.high) * 0.5, (box.high - box.low) * 0.5, reach, reach - inner, 0};
}

// How a link shifts the origin of what it holds, and turns it about that origin, in the world's axes.
struct Drag {
  Vec slide, spin;
};

// A robot and what is stowed on it. Only the protective stop needs the bounds to hold both.
struct Load {
  KitBounds bounds;
  int32_t first;
};

constexpr int32_t UNLADEN = -1, STOWED = -2;

struct PartShape {
  int64_t kind, first, count, mask;
};

struct PartFrame {
  Vec centre;
  Quat rotation;
  Vec half, slide, spin;
};

struct Parts {
  Checked<PartShape> shape;
  Checked<PartFrame> frame;
  Checked<Vec> vertices;
};

// Each plain pointer has at least `rows` items.
struct World {
  double timestep = 0, margin = 0;
  bool stop = false;
  int threads = 1;
  int64_t tick = 0;
  int rows = 0;

  Vec *position, *velocity;
  Quat* orientation;
  double *yaw, *yaw_rate, *odometer, *step_height, *speed_cap, *final_yaw, *short_of, *charge, *mass;
  int8_t *collision_mode, *drive, *control, *gear, *role;
  uint8_t *grounded, *use_final_yaw, *stalled, *zone_exempt, *awake, *flexing, *signals;
  Drag* drag;
  Limits* limits;
  Twist* twist;
  Slotcar* slotcar;
  Battery* battery;
  Speeds* last_speeds;
  int32_t *blocker, *carrier, *short_for;
  int64_t *twist_deadline, *blocked_ticks, *patience, *waypoint_start, *waypoint_count, *kit;

  Checked<Vec> waypoints, chargers;
  Checked<KitRange> kit_range;
  Checked<KitBounds> kit_bounds;
  Parts parts, statics;
  Checked<int64_t> static_owner, powered;
  Checked<Box> tree;

  // The kernel's own, from Cargo::survey.
  const int32_t* load;         // For each row an index into `loads`, or UNLADEN, or STOWED.
  const int32_t* next_stowed;  // For each stowed row the next on the same robot, or -1.
  const Load* loads;

  double gap() const { return margin + TOLERANCE; }

  // Whether an empty battery stops the robot. Under Open-RMF's control it does not.
  bool drained(int row) const {
    return powered.size > 0 && charge[row] <= 0 && battery[row].energy > 0 && role[row] != SLOTCAR;
  }
};

}  // namespace fleet
