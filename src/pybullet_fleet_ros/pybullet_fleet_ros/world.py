"""The simulation that the parameters ask for."""

import os
import warnings
from collections.abc import Collection
from pathlib import Path

from pybullet_fleet_core import FleetWarning, SimObject, Simulation
from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_core.traffic import LaneGraph

from . import physics
from .parameters import Parameters
from .playback import Playback

_SET_BY_A_SCENARIO = ("timestep", "collision_margin", "collision_frequency", "blocked_timeout", "lane_clearance")
_SET_BY_A_FILE = (*_SET_BY_A_SCENARIO, "seed", "collision_response")
_MAKE_A_WORLD = ("world", "nav_graphs", "scenario", "robots", "duration")
_NEEDS = {
    "robots": "scenario",
    "duration": "scenario",
    "resume_at": "resume",
    "replay_start": "replay",
    "replay_end": "replay",
}
_SNAPSHOT = b"FLEETSIM"


def make_simulation(parameters: Parameters, given: Collection[str]) -> tuple[Simulation, Playback | None]:
    """`given` names the parameters that were set, if only to their defaults."""
    for name, needed in _NEEDS.items():
        if getattr(parameters, name) and not getattr(parameters, needed):
            raise InvalidValueError(f"The parameter {name} has no effect, since the parameter {needed} is not set.")
    if parameters.replay:
        _refuse_beside("replay", parameters, given, (*_MAKE_A_WORLD, "resume", "record", "results_files"))
        _refuse_beside("replay", parameters, given, physics.PARAMETERS)
        playback = Playback(parameters)
        return playback.sim, playback
    if parameters.resume:
        _refuse_beside("resume", parameters, given, _MAKE_A_WORLD)
        sim = _resumed(parameters, given)
        if sim.physics is not None and parameters.physics_profile:
            sim.physics.use_profile(parameters.physics_profile)
    else:
        sim = _from_scenario(parameters, given) if parameters.scenario else _from_world(parameters)
    physics.configure(sim, parameters)
    return sim, None


def _refuse_beside(source: str, parameters: Parameters, given: Collection[str], others: Collection[str]) -> None:
    clashes = [name for name in others if getattr(parameters, name)]
    if clashes := clashes + [name for name in _SET_BY_A_FILE if name in given]:
        raise InvalidValueError(
            f"The parameter {source} cannot be combined with {', '.join(clashes)}: its file holds the whole run. "
            "Leave that out of the node's arguments and parameters file."
        )


def _resumed(parameters: Parameters, given: Collection[str]) -> Simulation:
    file = Path(os.path.expanduser(parameters.resume))  # noqa: PTH111 (`Path` raises for an unknown user)
    # Only the backend that a run was on continues it exactly.
    backend, threads = parameters.backend if "backend" in given else None, parameters.threads
    if (snapshot := _snapshot_in(file)) is not None:
        if "resume_at" in given:
            raise InvalidValueError(f"The parameter resume_at goes with a recording, and {file} is a snapshot.")
        return Simulation.from_snapshot(snapshot, backend=backend, threads=threads)
    from pybullet_fleet_core.recording import Recording

    with Recording(file) as recording:
        if recording.damage:
            warnings.warn(f"{file}: {recording.damage}", FleetWarning, stacklevel=1)
        time = parameters.resume_at if "resume_at" in given else None
        return recording.simulation(time, backend=backend, threads=threads)


def _snapshot_in(file: Path) -> bytes | None:
    """None if the file is something else."""
    try:
        # Opening a pipe would wait for ever.
        if file.exists() and not file.is_file():
            raise InvalidValueError(f"Cannot read {file} of resume: it is not a file.")
        with file.open("rb") as opened:
            return _SNAPSHOT + opened.read() if opened.read(len(_SNAPSHOT)) == _SNAPSHOT else None
    except OSError as error:
        raise InvalidValueError(f"Cannot read {file} of resume: {error.strerror}.") from None


def _from_world(parameters: Parameters) -> Simulation:
    sim = Simulation(
        timestep=parameters.timestep,
        backend=parameters.backend,
        physics=parameters.physics or None,
        collision_response=parameters.collision_response,
        threads=parameters.threads,
        seed=parameters.seed,
        collision_margin=parameters.collision_margin,
        collision_frequency=parameters.collision_frequency or None,
        blocked_timeout=parameters.blocked_timeout or None,
    )
    profile = parameters.physics_profile if parameters.physics and parameters.physics_profile else None
    if parameters.world:
        SimObject.from_sdf(parameters.world, sim, resource_paths=parameters.resource_paths, physics_profile=profile)
    elif profile is not None:
        raise InvalidValueError("The parameter physics_profile names one of a world's, and there is no world.")
    graphs = [LaneGraph.from_file(path) for path in parameters.nav_graphs]
    for graph, robots in zip(graphs, sim.traffic.robots_beside(graphs), strict=True):
        sim.traffic.add_graph(graph, robots, clearance=parameters.lane_clearance or None)
    return sim


def _from_scenario(parameters: Parameters, given: Collection[str]) -> Simulation:
    # A node without a scenario starts sooner for not importing this.
    from pybullet_fleet_core.scenario import Scenario

    clashes = [name for name in ("world", "nav_graphs") if getattr(parameters, name)]
    clashes += [name for name in _SET_BY_A_SCENARIO if name in given]
    if clashes:
        raise InvalidValueError(
            f"The parameter scenario cannot be combined with {', '.join(clashes)}: the scenario's file decides that. "
            "Change it there, and leave it out of the node's arguments and parameters file."
        )
    scenario = Scenario.load(
        parameters.scenario,
        robots=parameters.robots or None,
        duration=parameters.duration or None,
        seed=parameters.seed if "seed" in given else None,
        collision_response=parameters.collision_response if "collision_response" in given else None,
        resource_paths=parameters.resource_paths,
        physics=parameters.physics or None,
        physics_profile=parameters.physics_profile or None,
    )
    return scenario.build(backend=parameters.backend, threads=parameters.threads)
