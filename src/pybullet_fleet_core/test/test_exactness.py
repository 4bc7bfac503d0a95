"""A snapshot at any tick, of a scene with every system at work, goes on exactly in a process that knows nothing else.

A system that is added later fails here until `full_scene` has it at work, and then for as long as it keeps anything
that a snapshot does not bring back. The other process runs this file.
"""

import dataclasses
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from full_scene import STEPS, SYSTEMS, drive, full_scene
from state_graph import contents, differences, module_contents

from pybullet_fleet_core import ActionStatus, Simulation
from pybullet_fleet_core._facade.services import LOADERS
from pybullet_fleet_core._scenarios.dispatch import Dispatch
from pybullet_fleet_core._state.table import COLUMNS
from pybullet_fleet_core._systems import contacts
from pybullet_fleet_core._systems.actions import RUNNERS


def add_forgetful_systems(patch):
    """Each counts steps where no snapshot looks. None changes anything else yet, so no hash would show them."""
    report, dispatch = contacts.report, Dispatch.run

    def counting_report(state, touching):
        state.steps_seen = getattr(state, "steps_seen", 0) + 1
        contacts.steps_seen += 1
        report(state, touching)

    def counting_dispatch(self, sim):
        self.rounds = getattr(self, "rounds", 0) + 1
        dispatch(self, sim)

    patch.setattr(contacts, "steps_seen", 0, raising=False)
    patch.setattr(contacts, "report", counting_report)
    patch.setattr(Dispatch, "run", counting_dispatch)


def add_drifting_system(patch):
    """It keeps its count in a closure, where only its effect can show it."""
    report, steps = contacts.report, iter(range(10**9))

    def drifting_report(state, touching):
        state.table.mass[0] = next(steps)
        report(state, touching)

    patch.setattr(contacts, "report", drifting_report)


def go_on(sim, seed, steps):
    """What there is in a simulation now, its hashes from now on, and what changes in the modules meanwhile."""
    found, before, hashes = contents(sim), module_contents(), [sim.state_hash()]
    for _ in range(4):
        drive(sim, steps // 4, seed)
        hashes.append(sim.state_hash())
    after = module_contents()
    return found, hashes, [path for name in before for path in differences(before[name], after[name])]


def faults_of_a_restore(sim, folder, seed, steps, addition=""):
    sim.save_snapshot(folder / "snapshot")
    own_seed = os.environ.get("PYTHONHASHSEED")
    environment = {**os.environ, "PYTHONHASHSEED": str(seed + 1 + (own_seed == str(seed + 1)))}
    command = [sys.executable, __file__, folder, str(seed), str(steps), addition]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    restored, their_hashes, in_modules = pickle.loads((folder / "outcome").read_bytes())
    live, hashes, _ = go_on(sim, seed, steps)
    assert len(set(hashes)) == len(hashes)
    return differences(live, restored) + in_modules + ["the hashes"] * (hashes != their_hashes)


CASES = [
    ("native", 0),
    ("native", 1),
    ("numpy", 2),
    *(pytest.param("native" if seed % 4 else "numpy", seed, marks=pytest.mark.long) for seed in range(3, 25)),
]


@pytest.mark.parametrize(("backend", "seed"), CASES)
def test_a_snapshot_at_a_random_tick_goes_on_exactly_in_a_fresh_process(backend, seed, tmp_path):
    sim = full_scene(seed)
    drive(sim, np.random.default_rng(seed).integers(1, STEPS), seed)
    if backend != sim.backend:
        # The reference is too slow to get there by itself.
        sim = Simulation.from_snapshot(sim.snapshot(), backend=backend, systems=SYSTEMS)
        drive(sim, 6, seed)
    assert faults_of_a_restore(sim, tmp_path, seed, 100 if backend == "native" else 12) == []


@pytest.mark.parametrize(
    ("addition", "faults"),
    [
        (
            add_forgetful_systems,
            [
                "engine.state.services['scenario'].dispatch.rounds",
                "engine.state.steps_seen",
                "pybullet_fleet_core._systems.contacts.steps_seen",
            ],
        ),
        (add_drifting_system, ["the hashes"]),
    ],
)
def test_a_system_with_unsaved_state_is_caught(addition, faults, tmp_path, monkeypatch):
    addition(monkeypatch)
    sim = full_scene()
    drive(sim, 10)
    assert faults_of_a_restore(sim, tmp_path, 0, 4, addition.__name__) == faults


def test_the_scene_has_every_stage_service_action_component_and_record_at_work():
    sim = full_scene(1)
    state, running = sim._engine.state, ActionStatus.RUNNING
    records = [each for each in vars(state).values() if dataclasses.is_dataclass(each) and each is not state.events]
    # Dynamic bodies do not go on exactly, so test_dynamic_snapshots.py has a scene of their own.
    records.remove(state.physics)
    fields = [(record, field.name) for record in records for field in dataclasses.fields(record) if field.init]
    idle = {*RUNNERS, *COLUMNS, *((type(record), name) for record, name in fields)}

    def look(sim):
        idle.difference_update(type(queue[0]) for queue in state.queues.values() if queue[0].status is running)
        idle.difference_update((type(record), name) for record, name in fields if getattr(record, name))
        idle.difference_update([n for n in idle & COLUMNS.keys() if (vars(state.table)[n] != COLUMNS[n].default).any()])

    sim.on_step(look)
    sim.submit(sim["remote"].stop)
    drive(sim, STEPS, 1)
    assert idle == {(type(state.settings), "collision_margin")}
    assert state.services.keys() == LOADERS.keys()
    assert {system.kind for system in state.systems.values()} == {"system", "controller", "batched controller"}
    assert {stage for stage, seconds in sim.profile().seconds.items() if not seconds} - {"physics"} == {"recording"}


def main(folder, seed, steps, addition):
    if addition:
        globals()[addition](pytest.MonkeyPatch())
    sim = Simulation.from_snapshot(Path(folder, "snapshot").read_bytes(), systems=SYSTEMS)
    Path(folder, "outcome").write_bytes(pickle.dumps(go_on(sim, int(seed), int(steps))))


if __name__ == "__main__":
    main(*sys.argv[1:])
