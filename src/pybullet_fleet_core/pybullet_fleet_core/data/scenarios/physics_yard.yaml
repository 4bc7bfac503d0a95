version: 1
description: Dynamic robots push boxes about a walled yard, and run into each other. It grows with the fleet.

settings:
  duration: 120
  # They are meant to hit things.
  collision_response: report

physics:
  engine: pybullet

world:
  yard: {}

fleets:
  - name: pusher
    model: physics_robot
    count: 8
    dynamic: true
    limits: {max_speed: 1.5, max_accel: 1.5, max_angular_speed: 3, max_angular_accel: 6}

equipment:
  objects:
    - name: box
      shape: box
      size: [0.4, 0.4, 0.3]
      color: [0.8, 0.6, 0.3, 1]
      dynamic: true
      mass: 3
      friction: 0.4
      scatter: {per_robot: 1.25}

orders:
  - kind: push
    always_waiting: true
    # One robot at a time is bound for a place.
    queue: 0
