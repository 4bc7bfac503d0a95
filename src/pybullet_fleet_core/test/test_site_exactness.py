"""Snapshots hold all of the equipment, and the two backends run it alike."""

from pathlib import Path

import numpy as np
import pytest
from scenes import events_of, wait, with_nonsense
from site_scene import meddle, random_site

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.site import DoorState, LiftMotion, SlotcarMode, Waypoint


def reports(sim):
    site = sim.site
    return (
        [(car.task_id, car.mode, car.path, car.level, car.body.blocked_by) for car in site.slotcars.values()],
        [door.state for door in site.doors.values()],
        [lift.state for lift in site.lifts.values()],
        [item.carrier and item.carrier.name for item in sim.objects],
        sim.collisions,
    )


def restore_often(seed, steps, backend="native"):
    settings = {"collision_response": ["stop", "report"][seed % 2], "backend": backend}
    sim, restored = random_site(seed, **settings), random_site(seed, **settings)
    kinds = ("path_finished", "door_changed", "lift_changed", "collision_began")
    seen, seen_restored = ([events_of(each, kind) for kind in kinds] for each in (sim, restored))
    for step in range(steps):
        for each in (sim, restored):
            meddle(each)
        if step % 3 == 0:
            restored.restore(restored.snapshot())
        for each in (sim, restored):
            each.step()
    assert restored.state_hash() == sim.state_hash()
    assert seen_restored == seen
    assert all(seen[1:3])


@pytest.mark.parametrize(("backend", "seed", "steps"), [("native", 0, 240), ("native", 1, 240), ("numpy", 1, 60)])
def test_restoring_at_any_moment_changes_nothing(backend, seed, steps):
    restore_often(seed, steps, backend)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2, 12))
def test_restoring_at_any_moment_of_long_runs(seed):
    restore_often(seed, 1500)


def compare_backends(seed, rounds):
    """One step at a time from the same state, as for the protective stop."""
    native, modes = random_site(seed, collision_response=["stop", "report"][seed % 2]), set()
    for _ in range(rounds):
        for _ in range(6):
            native.step()
            meddle(native)
        reference = Simulation.from_snapshot(native.snapshot(), backend="numpy")
        native.step()
        reference.step()
        assert reports(native) == reports(reference)
        ours, theirs = (sim.group(sim.objects) for sim in (native, reference))
        for name in ("positions", "orientations", "joint_positions"):
            np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-3)
        charges = [[car.body.charge for car in sim.site.slotcars.values()] for sim in (native, reference)]
        np.testing.assert_allclose(*charges, atol=1e-7)
        modes |= {car.mode for car in native.site.slotcars.values()}
    assert modes >= {SlotcarMode.MOVING, SlotcarMode.WAITING}


@pytest.mark.parametrize("seed", range(2))
def test_both_backends_run_the_equipment_alike(seed):
    compare_backends(seed, 60)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2, 10))
def test_both_backends_run_the_equipment_alike_in_long_runs(seed):
    compare_backends(seed, 250)


def test_nonsense_in_the_equipment_of_a_snapshot_is_refused_or_runs():
    sim, refused = random_site(0), 0
    while not (sim.site.ingestors["counter"].item and sim.site.lifts["lift"].state.motion):
        meddle(sim)
        sim.step()
    data, nonsense = sim.snapshot(), [None, -1, 0, 7, 2**40, 1e300, -0.5, float("nan"), True, "x", [], {}]
    for opened in with_nonsense(data, "site", nonsense, 300):
        if opened is None:
            refused += 1
            continue
        opened.step(3)
        assert reports(opened)
        assert np.isfinite(opened.group(opened.objects).positions).all()
    assert 150 < refused < 300


def test_a_snapshot_of_format_2_opens_whole():
    """The file is never written again. It holds the scene that is described here, 3 s after its start."""
    sim = Simulation.from_snapshot((Path(__file__).parent / "data" / "format_2.snapshot").read_bytes())
    site = sim.site
    car, lift, door = site.slotcars["car"], site.lifts["lift"], site.doors["door"]
    # The lift has set off from L1 for L2, 8 m up, at 1 m/s² and 2 m/s. The car is in it, with the parcel, and has been
    # told to leave by way of the charger, which is 3 m out. A door opens in 7.5 s. The counter took an item at 2 s.
    assert lift.state[1:] == ("L2", DoorState.CLOSED, LiftMotion.UP, "fleet/car", False)
    assert (sim.time, car.body.carrier, car.level, car.task_id) == (3, lift.body, "L1", "41")
    assert (car.path, car.mode_request_id) == ([Waypoint(0, -3, -1.5, 0.4, index=7, level="L2", time_ns=5)], 9)
    assert [item.name for item in car.body.cargo] == ["parcel"]
    assert (site.dispensers["shelf"].outcome("order"), site.ingestors["counter"].item.name) == (True, "tray")
    assert (site.readonly_robots["buggy"].settings.look_ahead, sim["buggy"].pose.position[0]) == (
        4,
        pytest.approx(22.75),
    )
    assert (door.state, site.doors["stuck"].jammed, site.slotcars["broken"].body.stalled) == (DoorState.MOVING, 1, 1)
    assert wait(sim, lambda: sim["tray"].pose.position == (30, 0.5, 0)) == pytest.approx(4)
    assert wait(sim, lambda: door.state == DoorState.OPEN) == pytest.approx(0.35, abs=0.1)
    wait(sim, lambda: car.finished)
    assert (sim["parcel"].pose.position, car.mode) == (pytest.approx((0, -3, 8.2)), SlotcarMode.CHARGING)
    assert car.body.charge == pytest.approx(0.25, abs=1e-3)
