# Every later release must open this file, so it never changes.
version: 1
name: first
description: Most keys of the first version.
resource_paths: [.]
x-slow: &slow {max_speed: 1.2, max_accel: 0.8, max_angular_speed: 1.5, max_angular_accel: 3}
settings: {timestep: 0.1, duration: 240, seed: 7, collision_response: stop, blocked_timeout: 20}
world:
  grid: {columns: 10, rows: 6, spacing: 1.5, one_way: false}
fleets:
  - name: lifter
    model: rack_lifter
    count: 2
    graph: 0
    clearance: 1.3
    limits: *slow
    battery: {capacity: 500, charge_power: 2000, idle_power: 40, initial: [0.5, 0.9]}
  - name: courier
    model: diff_robot
    drive: differential
    start: ["5_0", {position: [9, 0, 0], yaw: 1.57}]
    parking: ["5_0", "6_0"]
  - name: guard
    model: omni_robot
    start: ["9_5"]
    tree: [{go_to: "7_5"}, {wait: 5}, {go_to: "9_5"}]
equipment:
  chargers: ["9_0"]
  racks: ["0_0", "0_2", "0_4"]
  stations:
    - {place: "3_5", queue: 1, conveyor: first}
  conveyors:
    - {name: first, start: [4.5, 8.6, 0.7], end: [4.5, 10, 0.7], width: 0.5, speed: 0.4, feeds: second}
    - {name: second, start: [4.5, 10, 0.7], end: [4.5, 12, 0.7]}
  objects:
    - {name: pillar, shape: cylinder, size: [0.4, 0.4, 2], position: [-3, 3, 1]}
    - {name: spare, model: pallet, position: [-3, 0, 0], yaw: 0.5, static: false, mass: 20}
orders:
  - {kind: goods_to_person, always_waiting: 2, fleet: lifter, from: "0_*", to: "3_5", unload_time: 4, end: 200}
  - {kind: delivery, per_hour: 90, start: 10, fleet: courier, from: "6_2", to: "8_[1-3]", item: tote, load_time: 1,
     queue: 2}
  - {kind: delivery, at: [0, 30], fleet: courier, from: "7_1", to: "5_3"}
dispatch: {rule: oldest, interval: 0.5}
charging: {below: 0.3, until: 0.7}
faults:
  - {kind: robot_stall, target: courier_0, at: 20, duration: 10}
  - {kind: conveyor_stop, target: second, at: 30, duration: 15}
  - {kind: battery_set, target: lifter_1, at: 60, level: 0.25}
