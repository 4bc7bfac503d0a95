#include "motion.hpp"

namespace fleet {
namespace {

struct Progress {
  double speed, distance;
};

// One step at constant acceleration: the fastest, up to `top`, after which a stop within `left` is still possible.
Progress progress(double speed, double top, double left, double accel, double dt) {
  const double change = accel * dt, slack = left - speed * dt / 2;
  double fastest = std::min(top, speed + change);
  // Far from its stop a robot is spared the root, which would come out higher by half of `change` at the least.
  if (!(2 * accel * slack > (fastest + change) * (fastest + change) * (1 + 1e-9))) {
    const double stoppable = slack > 0 ? std::sqrt(change * change / 4 + 2 * accel * slack) - change / 2 : 0;
    fastest = std::min(stoppable, fastest);
  }
  const double next = std::max(fastest, speed - change);
  if (next > change * 1e-9) return {next, (speed + next) / 2 * dt};
  // It comes to rest during the step, and can choose where between these two.
  return {0, std::min(std::max(left, braking_distance(speed, accel)), speed * dt / 2)};
}

// A slotcar brakes harder than it accelerates, but only by as much as a stop within `left` needs.
double accel_for(const World& world, int row, double speed, double left) {
  const double nominal = world.limits[row].accel;
  if (world.role[row] != SLOTCAR || braking_distance(speed, nominal) <= left) return nominal;
  const double hardest = world.slotcar[row].brake;
  return braking_distance(speed, hardest) < left ? speed * speed / (2 * left) : hardest;
}

double reached(const World& world, int row) { return world.role[row] == SLOTCAR ? SLOTCAR_REACHED : REACHED; }

// How much of its `leg` a robot may drive: a slotcar is held up by its stop zone, a pause, a door or a shaft.
double open_stretch(const World& world, int row, double leg, int intruder) {
  if (world.role[row] != SLOTCAR || (intruder < 0 && world.short_of[row] == 0)) return leg;
  const double left = leg - world.short_of[row];
  return intruder >= 0 || left < REACHED ? 0 : left;
}

Vec to_waypoint(const World& world, int row) {
  Vec offset = world.waypoints[world.waypoint_start[row]] - world.position[row];
  if (world.grounded[row]) offset.z = 0;
  return offset;
}

double turn_to_face(const World& world, int row, Vec offset) {
  const double forwards = wrap(std::atan2(offset.y, offset.x) - world.yaw[row]);
  const bool backwards = world.gear[row] < 0 || (world.gear[row] == 0 && std::abs(forwards) > PI / 2 + ALIGNED);
  return backwards ? wrap(forwards + PI) : forwards;
}

// Whether a moving robot can reach its waypoint without stopping first.
bool on_course(const World& world, int row, Vec direction, Vec offset) {
  const double along = dot(offset, direction);
  const Vec aside = offset - direction * along;
  if (!(along > 0 && dot(aside, aside) <= 0.8 * REACHED * REACHED)) return false;
  if (world.drive[row] != DIFFERENTIAL) return true;
  return world.yaw_rate[row] == 0 && world.gear[row] * dot(direction, matrix(world.orientation[row]).x) >= 0;
}

Plan follow_twist(const World& world, int row) {
  const Limits& limits = world.limits[row];
  const Twist& twist = world.twist[row];
  const double dt = world.timestep, rate = world.yaw_rate[row], spin_up = limits.angular_accel * dt;
  Plan plan;
  plan.leg = plan.angle = INF;
  const double wanted_rate = std::min(std::max(twist.angular, -limits.angular_speed), limits.angular_speed);
  plan.yaw_rate = std::min(std::max(wanted_rate, rate - spin_up), rate + spin_up);
  // A change of speed may take less than the whole step.
  const double gained = plan.yaw_rate - rate;
  plan.turn = plan.yaw_rate * dt - gained * std::abs(gained) / (2 * limits.angular_accel);

  const double heading = world.yaw[row] + (world.drive[row] == DIFFERENTIAL ? 0 : plan.turn);
  const Vec velocity = world.velocity[row];
  const Vec wanted = turned(twist.linear, heading) * (limits.speed / std::max(norm(twist.linear), limits.speed));
  const double needed = norm(wanted - velocity), allowed = limits.accel * dt;
  plan.velocity = needed <= allowed * (1 + 1e-9) ? wanted : velocity + (wanted - velocity) * (allowed / needed);
  plan.shift = plan.velocity * dt - (plan.velocity - velocity) * (std::min(needed, allowed) / (2 * limits.accel));
  return plan;
}

// With no path, or one that it is not on course for, a robot brakes.
Plan follow_path(const World& world, int row, bool has_path, int intruder) {
  const Limits& limits = world.limits[row];
  const double speed = norm(world.velocity[row]), rate = world.yaw_rate[row];
  Vec direction = speed > 0 ? world.velocity[row] * (1 / speed) : Vec{};
  double turn = 0;
  Plan plan;
  if (has_path && world.waypoint_count[row] > 0) {
    const Vec offset = to_waypoint(world, row);
    if (speed > 0) {
      if (on_course(world, row, direction, offset)) plan.leg = dot(offset, direction);
    } else if (const double distance = norm(offset); distance > reached(world, row)) {
      const bool differential = world.drive[row] == DIFFERENTIAL;
      if (differential) turn = turn_to_face(world, row, offset);
      if (!differential || (std::abs(turn) <= ALIGNED && rate == 0)) {
        direction = offset * (1 / distance);
        plan.leg = distance;
      }
    }
  } else if (has_path && world.use_final_yaw[row] && speed == 0) {
    turn = wrap(world.final_yaw[row] - world.yaw[row]);
  }

  if (speed > 0 || plan.leg > 0) {
    const double top = plan.leg > 0 ? world.speed_cap[row] : speed;
    const double left = open_stretch(world, row, plan.leg, intruder), accel = accel_for(world, row, speed, left);
    const Progress drive = progress(speed, top, left, accel, world.timestep);
    if (left < plan.leg && drive.distance + braking_distance(drive.speed, accel) >= left - REACHED) {
      world.blocker[row] = intruder >= 0 ? intruder : world.short_for[row];
    }
    plan.shift = direction * drive.distance;
    plan.velocity = direction * drive.speed;
  }
  if (rate != 0 || std::abs(turn) > ALIGNED) {
    const double sign = std::copysign(1.0, rate != 0 ? rate : turn);
    plan.angle = std::max(sign * turn, 0.0);
    const Progress spin =
        progress(std::abs(rate), limits.angular_speed, plan.angle, limits.angular_accel, world.timestep);
    plan.turn = sign * spin.distance;
    plan.yaw_rate = sign * spin.speed;
  }
  return plan;
}

void pass_waypoint(const World& world, int row) {
  const Vec offset = to_waypoint(world, row);
  const double distance = norm(offset);
  if (!(distance <= reached(world, row))) return;
  // What is left is rounding, and users compare positions with their goals.
  if (distance < 1e-9) world.position[row] = world.position[row] + offset;
  ++world.waypoint_start[row];
  --world.waypoint_count[row];
}

}  // namespace

Plan plan_step(const World& world, int row, int intruder) {
  if (world.control[row] == FOLLOW_TWIST && world.tick >= world.twist_deadline[row]) world.control[row] = IDLE;
  if (world.flexing[row] && world.drained(row)) {
    world.signals[row] |= HELD;
    world.blocker[row] = row;
  }
  const bool disabled = world.stalled[row] || world.drained(row);
  if (world.control[row] != IDLE && (disabled || world.carrier[row] >= 0)) {
    world.blocker[row] = disabled ? row : world.carrier[row];
    return follow_path(world, row, false, -1);
  }
  if (world.control[row] == FOLLOW_TWIST) return follow_twist(world, row);
  return follow_path(world, row, world.control[row] == FOLLOW_PATH, intruder);
}

void restrain_shift(const World& world, int row, double free, Plan& plan) {
  const double speed = norm(world.velocity[row]);
  const Vec direction = speed > 0 ? world.velocity[row] * (1 / speed) : plan.shift * (1 / norm(plan.shift));
  const double left = dot(direction, plan.shift) > 0 ? free : 0;
  const Progress drive = progress(speed, norm(plan.velocity), left, accel_for(world, row, speed, left), world.timestep);
  // A slotcar may be braking harder already, for something nearer.
  if (world.role[row] == SLOTCAR && drive.distance > norm(plan.shift)) return;
  plan.shift = direction * drive.distance;
  plan.velocity = direction * drive.speed;
}

void restrain_turn(const World& world, int row, double free, Plan& plan) {
  const double rate = world.yaw_rate[row], sign = std::copysign(1.0, rate != 0 ? rate : plan.turn);
  const Progress spin = progress(std::abs(rate), std::abs(plan.yaw_rate), sign * plan.turn > 0 ? free : 0,
                                 world.limits[row].angular_accel, world.timestep);
  plan.turn = sign * spin.distance;
  plan.yaw_rate = sign * spin.speed;
}

void bend_to_arc(const World& world, int row, Plan& plan) {
  if (plan.turn == 0 || world.drive[row] != DIFFERENTIAL || (is_zero(plan.shift) && is_zero(plan.velocity))) return;
  const double half = plan.turn / 2;
  plan.shift = turned(plan.shift, half) * (std::sin(half) / half);
  plan.velocity = turned(plan.velocity, plan.turn);
}

void displace(const World& world, int row, const Plan& plan) {
  world.position[row] = world.position[row] + plan.shift;
  if (plan.turn != 0) {
    world.yaw[row] = wrap(world.yaw[row] + plan.turn);
    world.orientation[row] = turned(world.orientation[row], plan.turn);
  }
}

void apply_step(const World& world, int row, const Plan& plan) {
  displace(world, row, plan);
  const bool halts = world.role[row] == SLOTCAR && is_zero(plan.velocity) && !is_zero(world.velocity[row]);
  if (halts) world.signals[row] |= HALTED;
  world.odometer[row] += norm(plan.shift);
  world.velocity[row] = plan.velocity;
  world.yaw_rate[row] = plan.yaw_rate;

  const bool stuck = world.blocker[row] >= 0 && norm(plan.velocity) <= CREEP && std::abs(plan.yaw_rate) <= CREEP;
  world.blocked_ticks[row] = stuck ? std::min<int64_t>(world.blocked_ticks[row], INT64_MAX - 1) + 1 : 0;
  if (world.control[row] != FOLLOW_PATH) return;
  if (is_zero(plan.velocity)) {
    if (world.waypoint_count[row] > 0) pass_waypoint(world, row);
    if (world.waypoint_count[row] <= 0 && plan.yaw_rate == 0 &&
        (!world.use_final_yaw[row] || std::abs(wrap(world.final_yaw[row] - world.yaw[row])) <= ALIGNED)) {
      world.signals[row] |= ARRIVED;
      return;
    }
  }
  if (stuck && (world.blocked_ticks[row] >= world.patience[row] || world.drained(row))) world.signals[row] |= GAVE_UP;
}

}  // namespace fleet
