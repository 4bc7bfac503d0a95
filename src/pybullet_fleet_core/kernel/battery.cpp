#include "battery.hpp"

namespace fleet {
namespace {

bool near_charger(const World& world, Vec position) {
  const Vec *begin = world.chargers.data, *end = begin + world.chargers.size;
  const auto before = [](const Vec& charger, double x) { return charger.x < x; };
  for (const Vec* at = std::lower_bound(begin, end, position.x - CHARGER_REACH, before);
       at != end && at->x <= position.x + CHARGER_REACH; ++at) {
    if (norm_xy(*at - position) < CHARGER_REACH && std::abs(at->z - position.z) <= CHARGER_HEIGHT) return true;
  }
  return false;
}

double power(const World& world, int row, double load, Speeds now, Speeds before) {
  const Battery& battery = world.battery[row];
  const double speed = (now.linear + before.linear) / 2, rate = (now.angular + before.angular) / 2;
  const double accel = std::min(std::abs(now.linear - before.linear) / world.timestep, world.slotcar[row].brake);
  const double spin_up = std::min(std::abs(now.angular - before.angular) / world.timestep, battery.angular_accel);
  const double resistance = battery.resistance * (battery.mass > 0 ? 1 + load / battery.mass : 1);
  return battery.power + (resistance + (battery.mass + load) * accel) * speed + battery.inertia * spin_up * rate;
}

}  // namespace

void update_batteries(const World& world, const double* cargo_mass) {
  for (int64_t index = 0; index < world.powered.size; ++index) {
    const int64_t wide = world.powered.data[index];
    if (wide < 0 || wide >= world.rows) throw std::out_of_range("a battery has no owner");
    const int row = static_cast<int>(wide);
    const Speeds now{norm(world.velocity[row]), std::abs(world.yaw_rate[row])};
    double& charge = world.charge[row];
    if (!near_charger(world, world.position[row])) {
      const double load = world.role[row] == SLOTCAR ? 0 : cargo_mass[row];
      const double used = power(world, row, load, now, world.last_speeds[row]) * world.timestep;
      charge = std::max(charge - used / world.battery[row].energy, 0.0);
    } else if (now.linear < STATIONARY && now.angular < STATIONARY) {
      charge = std::min(charge + world.battery[row].charge_rate * world.timestep, 1.0);
    }
    world.last_speeds[row] = now;
  }
}

}  // namespace fleet
