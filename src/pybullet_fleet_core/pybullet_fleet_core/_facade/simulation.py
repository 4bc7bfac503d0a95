"""The `Simulation` class."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from .._backends import BACKENDS
from .._state.actions import ActionRecord
from .._state.delta import apply_delta, checked_base, is_delta, make_delta
from .._state.records import EventKind, Settings, UserSystem
from .._state.snapshot import Snapshot, collector_paused, read_snapshot, state_hash, write_snapshot
from .._state.state import State
from .._state.timers import Profile, Timers
from .._systems import contacts
from ..geometry import Pose
from . import checks, extensions, services, spawning
from .actions import Event, action_of
from .engine import Engine
from .files import write_atomically
from .group import Group, lookup
from .handles import Agent, SimObject, handles
from .journal import command
from .model_info import ModelInfo, model_info
from .physics import Physics
from .physics_checks import checked_engine
from .site import Site
from .traffic import Traffic

T = TypeVar("T")
_ORIGIN = Pose()


class Simulation:
    """A world of objects and robots that advances in fixed steps.

    It belongs to one thread; others reach it through `submit`.

    Args:
        timestep: Seconds of simulation time in one step.
        backend: "native" for the C++ kernel, "numpy" for the reference that it is checked against, or "jax".
        physics: The engine for dynamic bodies: "pybullet", "mjx", or None for a simulation with only kinematic ones.
        collision_response: With "stop" robots brake for obstacles, and with "report" they drive through them.
        threads: How many threads the native backend may use. The result does not depend on it.
        seed: Seeds `random`.
        collision_margin: Objects this close, in metres, count as touching.
        collision_frequency: Collision reports per second, each covering all steps since the last. None: every step.
        blocked_timeout: Seconds of standing blocked after which a move fails. None: never.
    """

    def __init__(
        self,
        timestep: float = 0.1,
        backend: str = "native",
        physics: str | None = None,
        collision_response: str = "stop",
        threads: int = 1,
        seed: int = 0,
        *,
        collision_margin: float = 0.0,
        collision_frequency: float | None = None,
        blocked_timeout: float | None = 30.0,
    ) -> None:
        timestep = checks.number("timestep", timestep, high=3600)
        period = 0.0 if collision_frequency is None else 1 / checks.number("collision_frequency", collision_frequency)
        settings = Settings(
            timestep,
            checks.choice("collision_response", collision_response, ("stop", "report")),
            checks.number("collision_margin", collision_margin, low=0),
            max(1, round(period / timestep)),
            checks.timeout("blocked_timeout", blocked_timeout),
        )
        state = State(settings, checks.whole("seed", seed, 0, 2**64 - 1))
        state.physics.engine = checked_engine(physics)
        self._engine = Engine(
            state, checks.choice("backend", backend, BACKENDS), checks.whole("threads", threads, 1, 256)
        )
        self._engine.simulation = self
        self._engine.run_system = partial(extensions.run_system, self)
        self._site, self._traffic = Site(self._engine), Traffic(self._engine)
        self._physics = Physics(self._engine)

    # Time

    def step(self, count: int = 1) -> None:
        """Advance by `count` steps. With 0, only apply the commands that other threads have submitted.

        If a callback, system or controller raises, that step is completed, and then the exception is raised here.
        """
        self._engine.step(count if type(count) is int and count >= 0 else checks.whole("count", count, 0))

    @property
    def timestep(self) -> float:
        return self._engine.state.settings.timestep

    @property
    def tick(self) -> int:
        """The number of steps so far."""
        return self._engine.state.tick

    @property
    def time(self) -> float:
        """Simulation time in seconds."""
        return self.tick * self.timestep

    @property
    def backend(self) -> str:
        return self._engine.backend.name

    def profile(self, *, reset: bool = False) -> Profile:
        """The wall time of each stage since the start, or since the last call with `reset`."""
        timers = self._engine.timers
        if reset:
            self._engine.timers = Timers()
            self._engine.timers.start()
        return timers.profile()

    # Objects

    @command()
    def spawn(
        self,
        model: checks.PathLike,
        poses: checks.Poses,
        *,
        names: Iterable[str] | None = None,
        drive: str | None = None,
        max_speed: float | None = None,
        max_accel: float | None = None,
        max_angular_speed: float | None = None,
        max_angular_accel: float | None = None,
        auto_reverse: bool | None = None,
        ground: bool = False,
        collision_mode: str = "3d",
        step_height: float = spawning.STEP_HEIGHT,
        resource_paths: Iterable[checks.PathLike] = (),
        trusted: bool = True,
        dynamic: bool = False,
    ) -> list[Agent]:
        """Add a robot at each of `poses`, or none if anything is wrong.

        Args:
            model: A known model's name, the path of a URDF or SDF file, or the text of one.
            poses: Poses, or an array with a row for each robot: x, y, z and optionally a quaternion.
            names: By default ``<model>_0``, ``<model>_1`` and so on, after the name asked for or the file's own.
            drive: "omni" or "differential". This and the limits default to the model's own, and otherwise to an
                omnidirectional drive with 1 m/s, 1 m/s², 1.5 rad/s and 3 rad/s².
            auto_reverse: Whether a differential robot backs up to waypoints that are behind it.
            ground: Keep an omnidirectional robot at its height, as a differential one is. Otherwise it moves in 3D.
            collision_mode: "3d", "2d" or "disabled".
            step_height: What reaches no higher than this above the robot's lowest point is floor, not an obstacle.
            resource_paths: Folders in which to look for models and meshes.
            trusted: False for a `model` that came over a network: it then cannot name files outside those folders.
            dynamic: Give them mass, motors and friction. It needs `physics`.
        """
        folders, trusted = checks.paths("resource_paths", resource_paths), checks.flag("trusted", trusted)
        limits = {
            "max_speed": max_speed,
            "max_accel": max_accel,
            "max_angular_speed": max_angular_speed,
            "max_angular_accel": max_angular_accel,
        }
        description = spawning.given_model(self._engine, model, folders, trusted)
        chosen = spawning.drive_of(description, drive, auto_reverse, limits)
        rows = spawning.add(
            self._engine, description, poses, names, collision_mode, chosen, ground, step_height, model, dynamic
        )
        return cast("list[Agent]", handles(self._engine, rows))

    def spawn_grid(
        self,
        model: checks.PathLike,
        count: int,
        spacing: float = 1.0,
        *,
        origin: Pose = _ORIGIN,
        columns: int | None = None,
        **options: Any,
    ) -> list[Agent]:
        """`spawn` robots row by row on a grid, square by default, that starts at `origin` and is turned by its yaw."""
        return self.spawn(model, spawning.grid(count, spacing, columns, origin), **options)

    @command()
    def add_object(
        self,
        shape: checks.PathLike,
        pose: Pose = _ORIGIN,
        *,
        size: ArrayLike = 1.0,
        name: str | None = None,
        collision_mode: str | None = None,
        color: ArrayLike | None = None,
        dynamic: bool = False,
        mass: float | None = None,
    ) -> SimObject:
        """Add one object that is not a robot.

        Args:
            shape: "box", "sphere", "cylinder", "capsule", "ellipsoid", or the path of a mesh file.
            size: A primitive's full extents along x, y and z, or a mesh's scale. One number stands for all three.
            collision_mode: "static" for scenery, whose meshes stay concave. Use "3d" or "2d" for what you will move.
                By default it is "static", or "3d" for a dynamic object.
            color: Red, green, blue and alpha from 0 to 1.
            mass: In kilograms. By default none, or 1 for a dynamic object.
        """
        dynamic = checks.flag("dynamic", dynamic)
        mass = float(dynamic) if mass is None else checks.number("mass", mass, checks.SMALLEST * dynamic)
        collision_mode = ("3d" if dynamic else "static") if collision_mode is None else collision_mode
        model = self._engine.find_model(partial(spawning.shape_model, shape, size, color))
        names = None if name is None else [name]
        rows = spawning.add(self._engine, model, [pose], names, collision_mode, dynamic=dynamic)
        self._engine.state.table.mass[rows] = mass
        return handles(self._engine, rows)[0]

    @command()
    def add_objects(
        self,
        model: checks.PathLike,
        poses: checks.Poses,
        *,
        names: Iterable[str] | None = None,
        collision_mode: str = "3d",
        resource_paths: Iterable[checks.PathLike] = (),
        trusted: bool = True,
        dynamic: bool = False,
    ) -> list[SimObject]:
        """Add an object that is not a robot at each of `poses`, or none. The arguments are those of `spawn`.

        `collision_mode` can also be "static", for scenery.
        """
        folders, trusted = checks.paths("resource_paths", resource_paths), checks.flag("trusted", trusted)
        description = spawning.given_model(self._engine, model, folders, trusted)
        rows = spawning.add(self._engine, description, poses, names, collision_mode, asked_for=model, dynamic=dynamic)
        return handles(self._engine, rows)

    def model_info(
        self, model: checks.PathLike, resource_paths: Iterable[checks.PathLike] = (), *, trusted: bool = True
    ) -> ModelInfo:
        """Read a model as `spawn` does, without adding it."""
        folders, trusted = checks.paths("resource_paths", resource_paths), checks.flag("trusted", trusted)
        return model_info(self._engine.state, model, folders, trusted)

    def __getitem__(self, name: str) -> SimObject:
        return lookup(self._engine, name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._engine.state.rows

    __iter__ = None

    @property
    def objects(self) -> list[SimObject]:
        """Everything in the simulation, robots included."""
        return handles(self._engine, np.flatnonzero(self._engine.state.table.model >= 0))

    @property
    def robots(self) -> list[Agent]:
        state = self._engine.state
        return cast("list[Agent]", handles(self._engine, np.flatnonzero(state.is_robot(np.arange(state.count)))))

    @property
    def site(self) -> Site:
        """Open-RMF's equipment: levels, chargers, slotcars, doors, lifts and workcells."""
        return self._site

    @property
    def traffic(self) -> Traffic:
        """Lane graphs, their places, and deadlocks."""
        return self._traffic

    @property
    def physics(self) -> Physics | None:
        """The settings and the contacts of dynamic bodies. None in a simulation without a physics engine."""
        return self._physics if self._engine.state.physics.engine else None

    def group(self, objects: Iterable[SimObject | str] | None = None) -> Group:
        """Objects, by handle or name, for batch calls. By default the robots that there are now."""
        return Group(self._engine, self.robots if objects is None else objects)

    @property
    def missing_models(self) -> list[str]:
        """The URI of each include that the loaded worlds name and that was not found."""
        return list(self._engine.state.missing_models)

    @property
    def collisions(self) -> list[tuple[str, str]]:
        """The pairs of names, each in alphabetical order, that touched during the last step or report interval."""
        return contacts.named(self._engine.state, self._engine.state.contacts)

    @property
    def collision_count(self) -> int:
        """How many collisions have begun so far."""
        return self._engine.state.collision_count

    # Users' code

    def on_step(self, callback: Callable[[Simulation], object]) -> Callable[[], None]:
        """Call ``callback(sim)`` after each step. Returns a function that ends this."""
        engine, entry = self._engine, partial(checks.function("callback", callback), self)
        engine.step_callbacks += (entry,)

        def unsubscribe() -> None:
            engine.step_callbacks = tuple(other for other in engine.step_callbacks if other is not entry)

        return unsubscribe

    def on_event(self, kind: EventKind, callback: Callable[[Event], object]) -> Callable[[], None]:
        """Call ``callback(event)`` after each step or command that causes one. Returns a function that ends this."""
        engine = self._engine
        checks.choice("kind", kind, get_args(EventKind))
        checks.function("callback", callback)

        def listener(kind: EventKind, tick: int, names: tuple[str, ...], action: ActionRecord | None) -> None:
            callback(Event(kind, tick, names, None if action is None else action_of(engine, action)))

        engine.set_listeners((*engine.listeners, (kind, listener)))
        return lambda: engine.set_listeners(tuple(entry for entry in engine.listeners if entry[1] is not listener))

    def submit(self, command: Callable[[Simulation], T]) -> Future[T]:
        """From any thread, have ``command(sim)`` called before the next step. The future gets its result or error."""
        future: Future[T] = Future()
        self._engine.inbox.append((partial(checks.function("command", command), self), future))
        return future

    @property
    def random(self) -> np.random.Generator:
        """The seeded stream that snapshots hold. Ask for it each time: a restore replaces it."""
        return self._engine.state.random

    @command()
    def add_component(self, name: str, default: ArrayLike = 0.0) -> None:
        """Give every object, present and future, a value of the type and shape of `default`. See `Group.get`."""
        extensions.add_component(self._engine.state, name, default)

    @command(repeatable=False)
    def add_system(
        self, name: str, update: Callable[[Simulation, Any], object], *, state: dict[str, Any] | None = None
    ) -> None:
        """Call ``update(sim, state)`` at the start of each step.

        `state` declares all that the system keeps between steps, as plain data. It is copied into the simulation and
        its snapshots. Without it, even as ``{}``, taking a snapshot is refused.
        """
        extensions.add_system(self._engine, name, update, UserSystem("system", state, extensions.NO_ROWS))

    @command(repeatable=False)
    def add_controller(
        self,
        name: str,
        control: Callable[[Any, Any], ArrayLike],
        robots: Iterable[SimObject | str],
        *,
        batched: bool = False,
        state: dict[str, Any] | None = None,
    ) -> None:
        """Drive `robots` by a function, within their limits and the protective stop. `state` is as for `add_system`.

        At the start of each step ``control(robot, state)`` returns x, y and z speed in the robot's frame and the yaw
        rate. With `batched`, ``control(group, state)`` returns such a row for each robot.
        """
        rows = self.group(robots)._rows
        system = UserSystem("batched controller" if checks.flag("batched", batched) else "controller", state, rows)
        extensions.add_system(self._engine, name, control, system)

    def system_state(self, name: str) -> dict[str, Any] | None:
        """The live state of a system or controller."""
        return extensions.find_system(self._engine.state, name).state

    @command()
    def remove_system(self, name: str) -> None:
        """Remove a system or controller. The robots of a controller brake."""
        extensions.find_system(self._engine.state, name)
        del self._engine.state.systems[name], self._engine.system_code[name]

    # Snapshots

    def snapshot(self, base: bytes | None = None) -> bytes:
        """The whole state, models included. Callbacks and the code of systems are not in it.

        With `base`, a full snapshot, it is a delta: only what differs from that, and of no use without it.
        """
        self._engine.require_whole_step("take a snapshot")
        full = write_snapshot(self._engine.state, self.backend)
        return full if base is None else make_delta(checked_base(checks.snapshot("base", base)), full)

    def save_snapshot(self, path: checks.PathLike, base: bytes | None = None) -> None:
        """Write `snapshot` to a file. If that fails or is interrupted, a file that was there is intact."""
        write_atomically(checks.file("path", path), self.snapshot(base))

    @command(repeatable=False)
    def restore(
        self, data: bytes, base: bytes | None = None, *, systems: Mapping[str, Callable[..., Any]] | None = None
    ) -> None:
        """Go to the state of a snapshot, keeping the backend, threads and callbacks. On an error nothing changes.

        Handles and open actions that the snapshot also holds stay valid; other open actions end with the code
        RESTORED. `systems` gives, by name, the code of the snapshot's systems and controllers that are not here.
        A delta needs the `base` that it was made against.
        """
        self._engine.require_whole_step("restore a snapshot")
        with collector_paused():
            self._engine.adopt(_read(data, base), services.checked_code(systems))

    @classmethod
    def from_snapshot(
        cls,
        data: bytes,
        base: bytes | None = None,
        *,
        backend: str | None = None,
        threads: int = 1,
        systems: Mapping[str, Callable[..., Any]] | None = None,
    ) -> Simulation:
        """A new simulation in the state of a snapshot, by default on the backend that it was taken on."""
        snapshot = _read(data, base)
        sim = cls(backend=snapshot.backend if backend is None else backend, threads=threads)
        sim._engine.adopt(snapshot, services.checked_code(systems))
        return sim

    def fork(self) -> Simulation:
        """An independent copy, with the same backend, threads and code of systems, but without the callbacks."""
        return self.from_snapshot(self.snapshot(), threads=self._engine.backend.threads, systems=self._engine.code)

    def state_hash(self) -> str:
        """A SHA-256 of the state. With one build and backend, the same inputs give the same hash."""
        self._engine.require_live("has no state hash")
        return state_hash(self._engine.state)


def _read(data: bytes, base: bytes | None) -> Snapshot:
    data, base = checks.snapshot("A snapshot", data), None if base is None else checks.snapshot("base", base)
    return read_snapshot(apply_delta(base, data) if is_delta(data) else data)
