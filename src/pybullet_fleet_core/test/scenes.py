"""Scenes and measurements that several test files share."""

import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest

from pybullet_fleet_core import FleetWarning, MoveAction, Pose, SimObject, Simulation
from pybullet_fleet_core._state.packing import pack, unpack
from pybullet_fleet_core.errors import SnapshotError
from pybullet_fleet_core.site import Waypoint

# Two links of 1 m, in the plane 0.5 m above the base, and a slider on the tip.
ARM = """
<robot name="arm">
  <link name="base"><collision><origin xyz="0 0 0.2"/><geometry><box size="0.2 0.2 0.4"/></geometry></collision></link>
  <link name="upper"><collision><origin xyz="0.5 0 0"/><geometry><box size="1 0.1 0.1"/></geometry></collision></link>
  <link name="fore"><collision><origin xyz="0.5 0 0"/><geometry><box size="1 0.1 0.1"/></geometry></collision></link>
  <link name="finger"/>
  <link name="thumb"/>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper"/><origin xyz="0 0 0.5"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" velocity="0.5" effort="1"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper"/><child link="fore"/><origin xyz="1 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2" upper="2" velocity="4" effort="1"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="fore"/><child link="finger"/><origin xyz="1 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.1" velocity="0.2" effort="1"/>
  </joint>
  <joint name="grip_back" type="prismatic">
    <parent link="fore"/><child link="thumb"/><origin xyz="1 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="0" velocity="0.2" effort="1"/><mimic joint="grip" multiplier="-1"/>
  </joint>
</robot>
"""

# A hook without a shape, 1 m ahead of the base and 0.5 m up. It rises, and swings about a level axis over the base.
CRANE = """
<robot name="crane">
  <link name="base"><collision><origin xyz="0 0 0.1"/><geometry><box size="0.4 0.4 0.2"/></geometry></collision></link>
  <link name="mast"/>
  <link name="jib"/>
  <link name="hook"/>
  <joint name="hoist" type="prismatic">
    <parent link="base"/><child link="mast"/><origin xyz="0 0 0.5"/><axis xyz="0 0 1"/>
    <limit lower="-0.5" upper="2" velocity="1" effort="1"/>
  </joint>
  <joint name="luff" type="revolute">
    <parent link="mast"/><child link="jib"/><axis xyz="0 1 0"/><limit lower="-2" upper="2" velocity="1" effort="1"/>
  </joint>
  <joint name="tip" type="fixed"><parent link="jib"/><child link="hook"/><origin xyz="1 0 0"/></joint>
</robot>
"""


def urdf(*shapes, name="thing"):
    """A one-link robot from pairs of an origin and a geometry element."""
    collisions = "".join(
        f'<collision><origin xyz="{origin}"/><geometry>{geometry}</geometry></collision>' for origin, geometry in shapes
    )
    return f'<robot name="{name}"><link name="base">{collisions}</link></robot>'


DISC = urdf(("0 0 0", '<cylinder radius="0.2" length="0.2"/>'), name="disc")
CART = urdf(("0 0 0", '<box size="0.6 0.4 0.2"/>'), ("0.3 0 0.1", '<sphere radius="0.1"/>'), name="cart")


def at(x, y, z=0.1, yaw=0.0):
    return Pose.from_xyz(x, y, z, yaw)


def robot(sim, name, pose, model="cube", **options):
    options = {"max_speed": 2.0, "max_accel": 1.0, **options}
    return sim.spawn(model, [pose], names=[name], **options)[0]


def go(agent, *poses, **options):
    return agent.add_action(MoveAction(poses, **{"use_final_heading": False, **options}))


def stow(item, agent, link=None, mass=0.0):
    """Make `item` the cargo of `agent` just where it is, which no action can be asked to do."""
    engine, row = agent._engine, item._row
    table = engine.state.table
    table.carrier[row], table.mass[row] = agent._row, mass
    table.grip[row] = -1 if link is None else list(agent.link_poses).index(link)
    engine.backend.scene.wake(row)
    return item


def pace_joints(agent, targets, ticks):
    """Have the joints reach `targets` together after so many steps, as one stretch of a trajectory does."""
    agent.set_joint_targets(targets)
    agent._engine.state.table.joint_ticks[agent._row] = ticks


def run(sim, *moves, limit=3000, watch=()):
    """Step until the moves have ended. Returns x, y, z and yaw of each watched object at each tick."""
    track = []
    for _ in range(limit):
        track.append([(*item.pose.position, item.pose.yaw) for item in watch])
        if all(move.done for move in moves):
            return np.array(track)
        sim.step()
    raise AssertionError(f"Still open after {limit} steps: {moves}")


def wait(sim, condition, limit=3000):
    """Step until `condition` holds, and give the simulation time that that took."""
    start = sim.time
    for _ in range(limit):
        if condition():
            return sim.time - start
        sim.step()
    raise AssertionError(f"Not so after {limit} steps")


def slotcar(sim, name="car", pose=Pose(), **parameters):  # noqa: B008
    """0.7 m long, 0.4 m wide and 0.2 m high, with its nose 0.3 m ahead of its origin, which is on the floor."""
    model = urdf(("-0.05 0 0.1", '<box size="0.7 0.4 0.2"/>'), name="slotcar")
    drive = {"nominal_drive_speed": 1.0, "nominal_drive_acceleration": 1.0, "max_drive_acceleration": 2.0}
    turning = {"nominal_turn_speed": 1.0, "nominal_turn_acceleration": 2.0}
    return sim.site.add_slotcar(name, model, pose, **{**drive, **turning, **parameters})


def send(car, *points):
    """Request a path from where a slotcar is, through waypoints or their arguments, under a new task id."""
    path = [point if isinstance(point, Waypoint) else Waypoint(*point) for point in points]
    assert car.request_path(str(int(car.task_id or 0) + 1), [Waypoint(*car.body.pose.position[:2]), *path])


def load_shared(shared, name, **settings):
    """One of Open-RMF's worlds, and its facts."""
    sim, folder = Simulation(**settings), shared / "rmf" / "worlds" / name
    with pytest.warns(FleetWarning) as warnings:
        SimObject.from_sdf(folder / f"{name}.world", sim, resource_paths=[shared / "rmf" / "models"])
    assert len(warnings) == 1
    return sim, json.loads((folder / "facts.json").read_text())


def record(sim, steps, agent):
    """x, y, z and yaw before the first step and after each."""
    track = [(*agent.pose.position, agent.pose.yaw)]
    for _ in range(steps):
        sim.step()
        track.append((*agent.pose.position, agent.pose.yaw))
    return np.array(track)


def peaks(track, timestep):
    """The largest speed, acceleration, angular speed and angular acceleration, from poses alone."""
    velocity = np.diff(track[:, :3], axis=0) / timestep
    rate = np.diff(np.unwrap(track[:, 3])) / timestep
    accel = np.linalg.norm(np.diff(velocity, axis=0), axis=1) / timestep
    return (
        np.linalg.norm(velocity, axis=1).max(),
        accel.max(),
        np.abs(rate).max(),
        np.abs(np.diff(rate)).max() / timestep,
    )


def events_of(sim, kind):
    seen = []
    sim.on_event(kind, seen.append)
    return seen


def hash_in_a_fresh_process(file, steps):
    """The state hash that a saved snapshot reaches there after `steps`."""
    program = (
        "from pybullet_fleet_core import Simulation\n"
        f"sim = Simulation.from_snapshot(open({file.name!r}, 'rb').read())\n"
        f"sim.step({steps})\n"
        "print(sim.state_hash())"
    )
    command = [sys.executable, "-c", program]
    return subprocess.run(command, cwd=file.parent, capture_output=True, text=True, check=True).stdout.strip()


def leaves(node):
    """Each place in a snapshot's document, as its container and key."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list) and key != "names":
            yield from leaves(value)


def forged(data, content):
    """The snapshot `data` with other content, under a right checksum."""
    body = data[:12] + pack(content)
    return body + hashlib.sha256(body).digest()


def with_nonsense(data, section, nonsense, count):
    """For each of `count` copies of a snapshot with one value of a section replaced, what it opens as, or None."""
    random = np.random.default_rng(0)
    for _ in range(count):
        content = unpack(data[12:-32])
        places = list(leaves(content["state"][section]))
        node, key = places[random.integers(len(places))]
        node[key] = nonsense[random.integers(len(nonsense))]
        try:
            opened = Simulation.from_snapshot(forged(data, content))
        except SnapshotError:
            opened = None
        yield opened


def write_walls(path, *walls):
    """One concave mesh of upright sheets 2 m high, each given as x0, y0, x1, y1."""
    lines = []
    for index, (x0, y0, x1, y1) in enumerate(walls):
        lines += [f"v {x0} {y0} 0", f"v {x1} {y1} 0", f"v {x1} {y1} 2", f"v {x0} {y0} 2"]
        first = 4 * index + 1
        lines += [f"f {first} {first + 1} {first + 2}", f"f {first} {first + 2} {first + 3}"]
    path.write_text("\n".join(lines) + "\n")
    return path


def random_scene(seed, robots=24, side=9.0, **settings):
    """Robots of every shape and drive among obstacles, with paths, velocity commands and moving joints."""
    random = np.random.default_rng(seed)
    sim = Simulation(**{"blocked_timeout": 2.0, **settings})

    def somewhere(z=0.1):
        return at(*random.uniform(0, side, 2), z, random.uniform(-np.pi, np.pi))

    for shape, size in [("box", (1, 0.2, 1)), ("cylinder", (0.4, 0.4, 1)), ("capsule", (0.3, 0.3, 1)), ("sphere", 0.5)]:
        sim.add_object(shape, somewhere(0.3), size=size)
    sim.add_object("ellipsoid", somewhere(0.2), size=(0.8, 0.3, 0.5), collision_mode="3d")
    sim.add_object("box", at(side / 2, side / 2, -0.05), size=(3 * side, 3 * side, 0.1), name="floor")
    arm = robot(sim, "arm", somewhere(0.0), ARM)
    arm.set_joint_targets({"shoulder": random.uniform(-3, 3), "elbow": random.uniform(-2, 2), "grip": 0.1})
    for index in range(robots):
        drive = ("omni", "differential")[random.integers(2)]
        agent = robot(
            sim,
            f"robot_{index}",
            somewhere(),
            ("cube", DISC, CART)[index % 3],
            drive=drive,
            max_speed=random.uniform(0.5, 2),
            max_accel=random.uniform(0.5, 3),
            auto_reverse=bool(random.integers(2)),
            collision_mode="2d" if index % 5 == 4 else "3d",
        )
        if index % 4 == 3:
            sideways = random.uniform(-1, 1) * (drive == "omni")
            agent.set_velocity(
                (random.uniform(-1, 2), sideways, 0), random.uniform(-1, 1), timeout=random.uniform(1, 6)
            )
        elif index % 8 != 6:
            height = 0.1 + random.uniform(0, 0.6) * (drive == "omni" and index % 2)
            for _ in range(2):
                go(agent, somewhere(height), somewhere(), use_final_heading=bool(random.integers(2)))
    _add_cargo(sim, random, somewhere)
    return sim


def _add_cargo(sim, random, somewhere):
    """Loads on decks and in hands, a crane that tilts its load as it drives, and a battery that runs out."""

    def load(agent, link, offset, **options):
        x, y, z = np.add(agent.link_poses[link].position if link else agent.pose.position, offset)
        size, pose = random.uniform(0.1, 0.5, 3) * (1, 1, 0.4), at(x, y, z, random.uniform(-3, 3))
        stow(sim.add_object("box", pose, size=size, collision_mode="3d"), agent, link, **options)

    for agent in sim.robots[1::5]:
        load(agent, None, (*random.uniform(-0.2, 0.2, 2), 0.15))
    load(sim["arm"], "finger", (0.1, 0, 0))
    crane = robot(sim, "crane", somewhere(), CRANE, drive="differential")
    load(crane, "hook", (0, 0, -0.1))
    load(crane, None, (0, 0, 0.3))
    pace_joints(crane, {"hoist": random.uniform(0, 0.5), "luff": random.uniform(-1, 0)}, 60)
    go(crane, somewhere())
    car = slotcar(sim, "car", somewhere()).body
    load(car, None, (0, 0, 0.3), mass=30.0)
    car.charge = random.uniform(0, 2e-4)
    go(car, somewhere(), somewhere())
