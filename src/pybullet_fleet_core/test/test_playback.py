"""A playback shows what was recorded, frame by frame, and simulates nothing."""

import pytest

pytest.importorskip("mcap")

import full_scene
from lane_scenes import fleet_on, graph_of, send_to
from scenes import at, go, robot

from pybullet_fleet_core import Simulation
from pybullet_fleet_core._recording.events import KINDS
from pybullet_fleet_core.errors import UnsupportedError
from pybullet_fleet_core.recording import Recorder, Recording


def seen(sim):
    objects = {each.name: (each.pose, each.joint_positions, each.carrier and each.carrier.name) for each in sim.objects}
    robots = [(each.velocity, each.charge, each.blocked_by, each.stalled, each.distance_driven) for each in sim.robots]
    return sim.tick, objects, robots, sim.collisions, sim.collision_count


def listen(sim):
    heard = []

    def hear(event):
        action = event.action and (type(event.action), event.action.id, event.action.status, event.action.error_msg)
        heard.append((event.kind, event.tick, event.names, action))

    for kind in KINDS:
        sim.on_event(kind, hear)
    return heard


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """40 s at a step of 0.2 s, with a frame in every second step, and a restore at 24 s."""
    sim, path = full_scene.full_scene(3), tmp_path_factory.mktemp("run") / "run.mcap"
    with Recorder(sim, path, rate=2.5, snapshot_period=15):
        sim.step()
        heard, views = listen(sim), [None]
        for step in range(1, 201):
            if step == 60:
                saved = sim.snapshot()
            elif step == 120:
                sim.restore(saved)
            full_scene.command(sim, 3)
            views.append(seen(sim))
            sim.step(int(step < 200))
    with Recording(path) as recording:
        yield recording, views, heard


def test_a_playback_shows_each_frame_and_event_as_it_was_without_the_users_code(run):
    recording, views, heard = run
    sim, shown = recording.playback(), []
    again, steps = listen(sim), 0
    sim.on_step(lambda sim: shown.append(seen(sim)))
    while not recording.is_over(sim):
        sim.step()
        steps += 1
        assert recording.time_of(sim) == pytest.approx(steps // 2 * 0.4)
    assert shown == views[2::2]
    assert again[-len(heard) :] == heard
    assert {"restored", "spawned", "removed", "action_ended"} <= {event[0] for event in heard}
    sim.step(5)
    assert seen(sim) == views[-1]


@pytest.mark.parametrize("step", [2, 3, 76, 119, 120, 121, 200])
def test_a_playback_starts_at_any_time(run, step):
    recording, views, _ = run
    sim = recording.playback(step * 0.2)
    assert seen(sim) == views[step // 2 * 2]
    sim.step(2)
    assert seen(sim) == views[min(step // 2 * 2 + 2, 200)]


def test_a_playback_refuses_commands_and_what_it_does_not_know(run, tmp_path):
    sim = run[0].playback(10)
    before, agent = seen(sim), sim["remote"]
    for refused in (
        agent.stop,
        agent.remove,
        sim.snapshot,
        sim.fork,
        sim.state_hash,
        lambda: sim.spawn("cube", [at(0, 0)]),
        lambda: agent.actions,
        lambda: agent.waiting_for,
        lambda: Recorder(sim, tmp_path / "again.mcap"),
    ):
        with pytest.raises(UnsupportedError, match="playback"):
            refused()
    assert seen(sim) == before


def test_handles_and_groups_last_through_a_playbacks_snapshots(tmp_path):
    sim = Simulation()
    go(robot(sim, "amr", at(0, 0)), at(9, 0))
    with Recorder(sim, tmp_path / "run.mcap", delta_period=1):
        sim.step(25)
        robot(sim, "late", at(0, 5))
        sim.step(25)
    with Recording(tmp_path / "run.mcap") as recording:
        playback = recording.playback()
        group = playback.group()
        playback.step(50)
    assert (group.positions[0, 0], playback["late"].pose) == (pytest.approx(9 - 1.5**2 / 2), at(0, 5))


def test_a_deadlock_shows_from_the_frame_in_which_it_begins(tmp_path):
    sim, robots = fleet_on(graph_of({"a": (0, 0), "b": (4, 0)}, "a-b"), "ab")
    send_to(robots, "ba")
    with Recorder(sim, tmp_path / "run.mcap"):
        while not sim.traffic.deadlocks:
            sim.step()
        began, deadlocks = sim.time, sim.traffic.deadlocks
        sim.step(20)
    with Recording(tmp_path / "run.mcap") as recording:
        assert [recording.playback(time).traffic.deadlocks for time in (began - 0.1, began)] == [[], deadlocks]
