"""Handles on single objects. A handle owns no data: it holds a row and the generation that it was made for."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._models.description import Shape
from .._models.kinematics import link_poses
from .._models.lidar import Lidar
from .._models.report import shape_bounds
from .._state.lidars import lidars_of
from .._state.state import MOMENTS
from .._state.table import COLLISION_MODES, DIFFERENTIAL, Ints
from .._systems import actions, removal
from .._systems.handling import handler
from .._systems.traffic import gates
from ..errors import InvalidValueError, RemovedObjectError, UnsupportedError
from ..geometry import Floats, Pose
from . import checks, commands, lidars, spawning
from .actions import A, Action, action_of, add_actions
from .batteries import Battery, battery_of
from .engine import Engine
from .journal import command
from .physics_checks import require_physics

if TYPE_CHECKING:
    from .simulation import Simulation


class SimObject:
    """Anything in a simulation. Once it is removed, all but `name` and `exists` raise `RemovedObjectError`."""

    __slots__ = ("_engine", "_generation", "_made", "_name", "_slot")

    def __init__(self, engine: Engine, slot: int, generation: int, name: str) -> None:
        self._engine, self._slot, self._generation, self._name = engine, slot, generation, name
        self._made = next(MOMENTS)

    @staticmethod
    @command(repeatable=False)
    def from_sdf(
        path: checks.PathLike,
        sim: Simulation,
        resource_paths: Iterable[checks.PathLike] = (),
        strict: bool = False,
        *,
        physics_profile: str | None = None,
    ) -> list[SimObject]:
        """Add every model of a world or model file to `sim`, or none if that fails. Robots come as `Agent`.

        Included models that are not found give one `FleetWarning`, or with `strict` a `ModelError`. With a physics
        engine, the ``<physics>`` element called `physics_profile` is used: by default the world's default one, unless
        a profile has been chosen before.
        """
        engine = getattr(sim, "_engine", None)
        if not isinstance(engine, Engine) or isinstance(sim, SimObject):
            raise InvalidValueError(f"sim must be a Simulation, got {checks.brief(sim)}.")
        folders, strict = checks.paths("resource_paths", resource_paths), checks.flag("strict", strict)
        return handles(engine, spawning.add_world(engine, path, folders, strict, physics_profile))

    @property
    def name(self) -> str:
        return self._name

    @property
    def exists(self) -> bool:
        """False once the object is removed, or a snapshot without it is restored."""
        state = self._engine.state
        # A restore turns generations back too, so the name has to agree, and the object must not be a later one.
        return (
            state.rows.get(self._name) == self._slot
            and state.table.generation.item(self._slot) == self._generation
            and state.births.get(self._slot, 0) < self._made
        )

    @property
    def _row(self) -> int:
        if not self.exists:
            raise RemovedObjectError(f"{self._name!r} has been removed from the simulation.")
        return self._slot

    @property
    def _rows(self) -> Ints:
        return np.array([self._row])

    @property
    def model_name(self) -> str:
        """The name that the object's model has in its file."""
        return self._engine.state.model_of(self._row).name

    @property
    def pose(self) -> Pose:
        """The pose of the model's frame in the world."""
        table, row = self._engine.state.table, self._row
        return Pose(table.position[row].tolist(), table.orientation[row].tolist())

    @command()
    def set_pose(self, pose: Pose) -> None:
        """Teleport the object: nothing is swept on the way. It is at rest afterwards, and a move goes on from there.

        Its cargo goes with it. If it is cargo itself, it no longer is.
        """
        commands.set_poses(self._engine, self._rows, [pose])

    @property
    def velocity(self) -> tuple[float, float, float]:
        """In the world frame, in m/s. It is zero for cargo that is not dynamic, which only follows its carrier."""
        x, y, z = self._engine.state.table.velocity[self._row].tolist()
        return x, y, z

    @property
    def angular_velocity(self) -> float:
        """About the world's z axis, in rad/s."""
        return float(self._engine.state.table.yaw_rate[self._row])

    @property
    def carrier(self) -> SimObject | None:
        """The robot that it is the cargo of, or the lift that it is on a trip in."""
        carrier = self._engine.state.table.carrier.item(self._row)
        return handles(self._engine, np.array([carrier]))[0] if carrier >= 0 else None

    @property
    def mass(self) -> float:
        """In kilograms: at first the sum of its links' masses. It can be set. As cargo, it drains the battery."""
        return float(self._engine.state.table.mass[self._row])

    @mass.setter
    @command()
    def mass(self, mass: float) -> None:
        self._engine.state.table.mass[self._row] = checks.number("mass", mass, low=checks.SMALLEST * self.dynamic)

    @property
    def dynamic(self) -> bool:
        """Whether the physics engine moves it, by mass, motors and friction. It can be set."""
        body = self._engine.state.physics.bodies.get(self._row)
        return body is not None and not body.borrowed

    @dynamic.setter
    @command()
    def dynamic(self, dynamic: bool) -> None:
        commands.set_dynamic(self._engine, self._row, dynamic)

    @property
    def friction(self) -> float | None:
        """The coefficient of its surfaces, or None for its model's. It can be set. That of a contact is the product."""
        return self._engine.state.physics.frictions.get(self._row)

    @friction.setter
    @command()
    def friction(self, friction: float | None) -> None:
        state, row = self._engine.state, self._row
        require_physics(state, "Friction")
        if friction is None:
            state.physics.frictions.pop(row, None)
        else:
            state.physics.frictions[row] = checks.number("friction", friction, 0, 10)

    @property
    def collision_mode(self) -> str:
        """One of "disabled", "static", "2d" and "3d". It can be set."""
        return COLLISION_MODES[self._engine.state.table.collision_mode.item(self._row)]

    @collision_mode.setter
    @command()
    def collision_mode(self, mode: str) -> None:
        commands.set_collision_mode(self._engine, self._row, mode)

    @property
    def joint_positions(self) -> dict[str, float]:
        """The position of each movable joint, in radians or metres."""
        state, row = self._engine.state, self._row
        names = [joint.name for joint in state.model_of(row).movable_joints]
        return dict(zip(names, state.joints.of(row)[:, 0].tolist(), strict=True))

    @command()
    def set_joint_targets(self, targets: Mapping[str, float]) -> None:
        """Move the named joints to new positions, each at its own velocity limit.

        A running action that has charge of the joints ends as CANCELED.
        """
        commands.set_joints(self._engine, self._row, targets, at_once=False)

    @command()
    def set_joint_positions(self, positions: Mapping[str, float]) -> None:
        """Put the named joints at new positions at once, and hold them there. Otherwise as `set_joint_targets`.

        Cargo goes with the link that holds it.
        """
        commands.set_joints(self._engine, self._row, positions, at_once=True)

    def _local_link_poses(self) -> list[Pose]:
        state, row = self._engine.state, self._row
        positions, orientations = link_poses(state.model_of(row), state.joints.of(row)[None, :, 0])
        return list(map(Pose, positions[0].tolist(), orientations[0].tolist()))

    @property
    def link_poses(self) -> dict[str, Pose]:
        """The pose of each link in the world."""
        base, links = self.pose, self._engine.state.model_of(self._row).links
        return {link.name: base * pose for link, pose in zip(links, self._local_link_poses(), strict=True)}

    @property
    def fixed_links(self) -> dict[str, Pose]:
        """The links that no joint can move, each with its pose in the object's frame."""
        model = self._engine.state.model_of(self._row)
        return {link.name: link.pose for index, link in enumerate(model.links) if index not in model.moving_links}

    @property
    def shapes(self) -> list[Shape]:
        """The collision shapes of all links, for drawing, each posed in the object's frame as the joints are now."""
        links = zip(self._engine.state.model_of(self._row).links, self._local_link_poses(), strict=True)
        return [dataclasses.replace(shape, pose=pose * shape.pose) for link, pose in links for shape in link.shapes]

    @property
    def lidars(self) -> dict[str, Lidar]:
        """By name: first those of its model, and then those that were added."""
        return {lidar.name: lidar for lidar in lidars_of(self._engine.state, self._row)}

    @command()
    def add_lidar(self, lidar: Lidar) -> None:
        """Mount a lidar. It costs nothing until it scans."""
        lidars.add_lidar(self._engine.state, self._row, lidar)

    def scan(self, name: str | None = None) -> Floats:
        """The range of each beam of a lidar, by default the first, in metres. Scanning changes no state.

        It is ``inf`` with nothing within ``range_max``, and ``-inf`` with something nearer than ``range_min``.
        """
        ranges: Floats = lidars.scan(self._engine, self._rows, name)[0]
        return ranges

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner of the world's box round its `shapes`, or without any round its origin."""
        base = self.pose
        solids = (dataclasses.replace(each, kind="box") if each.kind == "plane" else each for each in self.shapes)
        corners = np.reshape([shape_bounds(each, base * each.pose) for each in solids] or base.position, (-1, 3))
        return np.array([corners.min(axis=0), corners.max(axis=0)])

    @command()
    def remove(self) -> None:
        """Take the object out of the simulation. Its open actions fail with the code REMOVED."""
        removal.remove(self._engine.backend.scene, self._rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SimObject) and self._key == other._key and self.exists == other.exists

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[Engine, int, int, str]:
        return self._engine, self._slot, self._generation, self._name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._name!r}{'' if self.exists else ', removed'}>"


class Agent(SimObject):
    """A robot: an object with a drive and a queue of actions."""

    __slots__ = ()

    @command()
    def add_action(self, action: A, *, preempt: bool = False) -> A:
        """Queue `action` behind the robot's others and return it. With `preempt` those end as CANCELED instead."""
        return add_actions(self._engine, self._rows, [action], preempt)[0]

    @property
    def actions(self) -> list[Action]:
        """The open actions, the running one first."""
        self._engine.require_live("knows no open actions")
        return [action_of(self._engine, action) for action in self._engine.state.queues.get(self._row, ())]

    @command()
    def set_velocity(
        self, linear: Sequence[float] = (0.0, 0.0, 0.0), angular: float = 0.0, *, timeout: float | None = 0.5
    ) -> None:
        """Drive at `linear` (x, y, z in the robot's frame, m/s) and `angular` (rad/s about z), within the limits.

        Open actions end as CANCELED. The robot brakes after `timeout` seconds of simulation time; None means never.
        """
        twist = np.append(checks.array("linear", linear, (3,)), checks.array("angular", angular, ()))
        commands.set_velocities(self._engine.state, self._rows, twist[None], timeout)

    @command()
    def stop(self) -> None:
        """Cancel all actions and any velocity command. The robot brakes within its limits.

        A slotcar keeps its path, and waits for its next path request or for `Slotcar.resume`.
        """
        commands.stop(self._engine.state, self._rows)

    @property
    def drive(self) -> str:
        """Either "omni" or "differential"."""
        return "differential" if self._engine.state.table.drive.item(self._row) == DIFFERENTIAL else "omni"

    @property
    def ground(self) -> bool:
        """Whether it keeps to its height, as every differential robot does."""
        return bool(self._engine.state.table.grounded[self._row])

    @property
    def distance_driven(self) -> float:
        """Metres since the robot was spawned. Teleports do not count."""
        return float(self._engine.state.table.odometer[self._row])

    @property
    def blocked_by(self) -> str | None:
        """The name of what it was braking or waiting for in the last step: its own, if `stalled` or drained."""
        state = self._engine.state
        blocker = int(state.table.blocker[self._row])
        return state.names[blocker] if blocker >= 0 else None

    @property
    def waiting_for(self) -> tuple[str, str] | None:
        """What the traffic rules keep it standing for: "robot", "door" or "lift", and that one's name."""
        self._engine.require_live("does not know what a robot waits for")
        return gates.cause_of_wait(self._engine.state, self._row)

    @property
    def cargo(self) -> list[SimObject]:
        """What it has picked up, and what dispensers have put on it."""
        return handles(self._engine, np.flatnonzero(self._engine.state.table.carrier == self._row))

    @property
    def charge(self) -> float | None:
        """Of a slotcar's battery, from 0 to 1, or None for another robot. It can be set.

        At 0 the robot stops, unless it follows a path request.
        """
        table, row = self._engine.state.table, self._row
        return table.charge.item(row) if table.battery.item(row, 0) else None

    @charge.setter
    @command()
    def charge(self, charge: float) -> None:
        if self.charge is None:
            raise UnsupportedError(f"{self._name!r} has no battery, since it is no slotcar.")
        self._engine.state.table.charge[self._row] = checks.number("charge", charge, 0, 1)
        actions.displaced(self._engine.backend.scene, self._rows)

    @property
    def battery(self) -> Battery | None:
        """None for a robot that has no `charge`."""
        return battery_of(self._engine.backend.scene, self._row)

    @property
    def stalled(self) -> bool:
        """A fault that can be set: the robot brakes and stands, and counts as blocked. It keeps its commands."""
        return bool(self._engine.state.table.stalled[self._row])

    @stalled.setter
    @command()
    def stalled(self, stalled: bool) -> None:
        self._engine.state.table.stalled[self._row] = checks.flag("stalled", stalled)
        handler.take_stall(self._engine.backend.scene, self._row)


def handles(engine: Engine, rows: Ints) -> list[SimObject]:
    """A handle for each row: an `Agent` where it is a robot."""
    table, names = engine.state.table, engine.state.names
    columns = zip(rows.tolist(), table.generation[rows].tolist(), engine.state.is_robot(rows).tolist(), strict=True)
    return [(Agent if robot else SimObject)(engine, row, generation, names[row]) for row, generation, robot in columns]
