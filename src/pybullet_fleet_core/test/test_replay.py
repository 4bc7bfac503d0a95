"""A recording holds all that came from outside, so that any of its ticks can be had again exactly."""

import inspect
import os
import re
import signal
import sys
import threading

import numpy as np
import pytest

pytest.importorskip("mcap")

import command_scene
import dynamic_scenes
import full_scene
from scenes import at, go, robot

import pybullet_fleet_core
from pybullet_fleet_core import FleetError, FleetWarning, MoveAction, Pose, Simulation, WaitAction, site, traffic, trees
from pybullet_fleet_core._facade.journal import COMMANDS
from pybullet_fleet_core.errors import RecordingError, SnapshotError
from pybullet_fleet_core.recording import Recorder, Recording

_NEED_PHYSICS = {name for name in COMMANDS if name.startswith(("Physics.", "SimObject.dynamic", "SimObject.friction"))}


def agrees(path, sim, **options):
    with Recording(path) as recording:
        verdict = recording.verify(**options)
        assert verdict.difference is None, str(verdict.difference)
        assert (verdict.state_hash, verdict.tick) == (sim.state_hash(), sim.tick)
        assert recording.simulation(**options).state_hash() == sim.state_hash()
        return list(recording.commands())


@pytest.mark.parametrize(("backend", "timestep", "rate"), [("native", 0.1, 10), ("native", 0.05, 3), ("numpy", 0.2, 2)])
def test_every_command_replays_without_the_files_that_it_read(tmp_path, backend, timestep, rate):
    sim, folder, hashes = Simulation(timestep, backend=backend), tmp_path / "files", []
    folder.mkdir()
    with Recorder(sim, tmp_path / "run.mcap", rate=rate, delta_period=1.5, snapshot_period=4):
        for _ in command_scene.give_every_command(sim, folder):
            for _ in range(4):
                hashes.append(sim.state_hash())
                sim.step()
    for file in folder.iterdir():
        file.unlink()
    given = agrees(tmp_path / "run.mcap", sim, systems=command_scene.SYSTEMS)
    repeated = {entry["command"] for entry in given if "by_snapshot" not in entry}
    repeatable = {name for name, each in COMMANDS.items() if each.repeatable} - _NEED_PHYSICS
    assert repeated == repeatable | {"Simulation.random", "declared_state"}
    assert {entry["command"] for entry in given} >= COMMANDS.keys() - _NEED_PHYSICS
    with Recording(tmp_path / "run.mcap") as recording:
        for step in range(0, len(hashes), 1 if backend == "native" else 37):
            again = recording.simulation(step * timestep, systems=command_scene.SYSTEMS)
            assert again.state_hash() == hashes[step], step


def test_a_run_with_dynamic_bodies_and_every_command_for_them_replays_from_its_start(tmp_path):
    sim = dynamic_scenes.world()
    with Recorder(sim, tmp_path / "run.mcap", delta_period=0.5, snapshot_period=1):
        for _ in command_scene.give_physics_commands(sim):
            sim.step(4)
    with Recording(tmp_path / "run.mcap") as recording:
        verdict = recording.verify()
        assert (verdict.difference, verdict.state_hash) == (None, sim.state_hash())
        assert {entry["command"] for entry in recording.commands()} >= _NEED_PHYSICS
        sought = recording.simulation(sim.time - 0.1)
    sought.step()
    # The box is being pushed, so seeking is only close. A step too many or too few would be twice as far off.
    off = np.abs(sought.group(sought.objects).positions - sim.group(sim.objects).positions).max()
    assert off < np.linalg.norm(sim.robots[0].velocity) * sim.timestep / 2


def test_a_recording_that_begins_while_bodies_are_in_contact_verifies(tmp_path):
    sim = dynamic_scenes.at_work("pushing")
    with Recorder(sim, tmp_path / "run.mcap"):
        sim.step(10)
    with Recording(tmp_path / "run.mcap") as recording:
        verdict = recording.verify()
    assert (verdict.difference, verdict.state_hash) == (None, sim.state_hash())


# All other public methods must be commands.
_CHANGE_NOTHING = {
    "Simulation": "step profile spawn_grid group on_step on_event submit system_state snapshot save_snapshot fork "
    "from_snapshot state_hash model_info",
    "Group": "get scan",
    "SimObject": "scan",
    "Traffic": "robots_beside",
    "Workcell": "outcome",
    "Blackboard": "get __getitem__",
    "LaneGraph": "from_file grid",
}


def test_no_public_call_escapes_a_recording():
    classes = [getattr(module, name) for module in (pybullet_fleet_core, site, traffic) for name in module.__all__]
    classes += [trees.Tree, trees.Blackboard, traffic.Traffic]
    marked = {each.function for each in COMMANDS.values()}
    handles = {base for kind in classes if inspect.isclass(kind) for base in kind.__mro__}
    checked = 0
    for kind in (kind for kind in handles if "._facade." in kind.__module__ or "._trees." in kind.__module__):
        for name, member in vars(kind).items():
            function = member.fset if isinstance(member, property) else getattr(member, "__func__", member)
            public = not name.startswith("_") or name in ("__setitem__", "__delitem__")
            if public and inspect.isfunction(function) and kind is not traffic.RouteRequest:
                checked += 1
                harmless = name in _CHANGE_NOTHING.get(kind.__name__, "").split()
                assert harmless != (getattr(function, "__wrapped__", None) in marked), f"{kind.__name__}.{name}"
    assert checked >= len(COMMANDS)


@pytest.mark.parametrize("seed", range(2))
def test_a_run_with_every_system_replays_and_is_the_run_that_nobody_recorded(tmp_path, seed):
    sim = full_scene.full_scene(seed)
    full_scene.drive(sim, 7 * seed, seed)
    twin, steps = sim.fork(), full_scene.STEPS // (1 + 2 * seed)
    with Recorder(sim, tmp_path / "run.mcap", rate=(5, 2)[seed], snapshot_period=25):
        full_scene.drive(sim, steps, seed)
    full_scene.drive(twin, steps, seed)
    assert agrees(tmp_path / "run.mcap", twin, systems=full_scene.SYSTEMS, threads=1 + seed)


def test_commands_from_callbacks_and_other_threads_replay_without_their_code(tmp_path):
    sim = Simulation(collision_response="report", seed=5)

    def send_on(event):
        for name in event.names:
            if name in sim:
                go(sim[name], at(*sim.random.uniform(-1, 1, 2)))

    sim.on_event("spawned", send_on)
    sim.on_event("action_ended", send_on)
    sim.on_event("collision_began", lambda event: event.names[0] in sim and sim[event.names[0]].remove())
    sim.on_step(lambda sim: sim.tick % 9 or sim.spawn("cube", [at(2, 2)]))
    with Recorder(sim, tmp_path / "run.mcap"):
        thread = threading.Thread(target=lambda: [sim.submit(lambda sim: sim.spawn("cube", [at(-2, 2)])) for _ in "ab"])
        thread.start()
        sim.step(100)
        thread.join()
        sim.step(100)
    assert sim.collision_count > 0
    assert {each["command"] for each in agrees(tmp_path / "run.mcap", sim)} == {
        "Simulation.spawn",
        "Simulation.random",
        "Agent.add_action",
        "SimObject.remove",
    }


def test_a_recording_can_begin_and_end_among_the_callbacks_of_a_step(tmp_path):
    sim, recorders = Simulation(), []
    for index in range(3):
        agent = robot(sim, f"r{index}", at(0, index))
        go(agent, at(1, index))
        go(agent, at(0, index))

    def ended(event):
        if event.names == ("r1",):
            recorders[0].close() if recorders else recorders.append(Recorder(sim, tmp_path / "run.mcap"))

    sim.on_event("action_ended", ended)
    while not (recorders and recorders[0].closed):
        sim.step()
    agrees(tmp_path / "run.mcap", sim)


def test_a_command_stands_with_its_tick_and_its_arguments_and_a_refused_one_does_not(tmp_path):
    sim = Simulation(0.05)
    agent = robot(sim, "amr", at(0, 0))
    sim.step(4)
    with Recorder(sim, tmp_path / "run.mcap"):
        sim.step(3)
        agent.add_action(MoveAction([at(1, 0)], use_final_heading=False), preempt=True)
        with pytest.raises(FleetError):
            agent.set_velocity(value for value in (1, 0, 0))
        sim.step(60)
    with Recording(tmp_path / "run.mcap") as recording:
        assert (recording.start, recording.end, recording.complete, recording.backend) == (0.2, 3.35, True, "native")
        (entry,), (event,) = recording.commands(), recording.events()
        assert (entry["tick"], entry["time"], entry["command"]) == (7, 0.35, "Agent.add_action")
        assert entry["arguments"]["target"]["name"] == "amr"
        assert entry["arguments"]["action"]["path"] == [[1, 0, 0.1]]
        # 1 m at 1 m/s² takes 2 s.
        assert (event["tick"], event["kind"], event["names"]) == (47, "action_ended", ["amr"])
        assert (event["action"]["kind"], event["action"]["status"]) == ("move", "SUCCEEDED")
        assert [len(list(recording.events(*span))) for span in [(0, 2.3), (47 * 0.05, 47 * 0.05), (2.4, 99)]] == [
            0,
            1,
            0,
        ]


def test_time_goes_on_where_a_snapshot_with_another_timestep_is_restored(tmp_path):
    sim, other = Simulation(0.1), Simulation(0.25)
    go(robot(sim, "first", at(0, 0)), at(9, 0))
    go(robot(other, "second", at(0, 0)), at(0, 9))
    with Recorder(sim, tmp_path / "run.mcap"):
        sim.step(30)
        sim.restore(other.snapshot())
        sim.step(8)
    agrees(tmp_path / "run.mcap", sim)
    with Recording(tmp_path / "run.mcap") as recording:
        assert recording.end == 5
        assert recording.simulation(2.99)["first"].pose.position[0] == pytest.approx(2 + 0.9 * 2)
        assert (later := recording.simulation(4.1)).tick == 4
        assert later["second"].pose.position[1] == pytest.approx(0.5)


def nudge(tick, change):
    def system(sim, state):
        if sim.tick == tick:
            change(sim)

    return system


@pytest.fixture(scope="module")
def patrol(tmp_path_factory):
    """Three robots and an arm, with a system that does nothing. A replay with other code in its place goes astray."""
    sim, path = Simulation(), tmp_path_factory.mktemp("patrol") / "run.mcap"
    for index in range(3):
        go(robot(sim, f"r{index}", at(0, index)), at(20, index))
    sim.spawn("arm", [at(0, 9, 0)], names=["arm"])
    sim.add_object("box", at(0, -9), name="crate", collision_mode="3d")
    sim.add_system("nudge", nudge(-1, None), state={})
    with Recorder(sim, path, rate=2.5, delta_period=4):
        sim.step(61)
        sim["crate"].remove()
        sim.step(39)
    with Recording(path) as recording:
        yield recording


@pytest.mark.parametrize(
    ("tick", "change", "found_at", "name", "words"),
    [
        (23, lambda sim: sim["crate"].set_pose(at(1e-15, -9)), 24, "crate", "position"),
        (21, lambda sim: setattr(sim["r1"], "stalled", True), 22, "r1", "at tick 24, the next"),
        (30, lambda sim: sim["arm"].set_joint_targets({"elbow": 0.1}), 31, "arm", "'elbow'"),
        (44, lambda sim: sim["r2"].stop(), 45, "r2", "CANCELED"),
        (12, lambda sim: setattr(sim["r0"], "mass", 3), 40, "r0", "mass.*last agreed at tick 0"),
        (50, lambda sim: 1 / 0, 51, "", "ZeroDivisionError"),
        (99, lambda sim: 1 / 0, 100, "", "ZeroDivisionError"),
        (60, lambda sim: sim["crate"].remove(), 61, "crate", "removed|refused"),
    ],
)
def test_a_replay_names_the_first_tick_and_object_that_differ(patrol, tick, change, found_at, name, words):
    systems = {"nudge": nudge(tick, change)}
    found = patrol.verify(systems=systems).difference
    assert (found.tick, found.time, found.name) == (found_at, pytest.approx(found_at / 10), name)
    assert re.search(words, str(found)), str(found)


def test_seeking_warns_if_the_steps_from_the_snapshot_go_otherwise(patrol):
    with pytest.warns(FleetWarning, match=r"not quite the recorded state.*'r1'"):
        patrol.simulation(3, systems={"nudge": nudge(21, lambda sim: sim["r1"].stop())})


def test_code_that_is_needed_is_asked_for_by_name(patrol):
    for call in (patrol.verify, patrol.simulation):
        with pytest.raises(SnapshotError, match=r"systems=\{'nudge'"):
            call()


@pytest.mark.parametrize("time", [-1, 10.01, float("nan"), "1"])
def test_a_time_outside_the_recording_is_refused(patrol, time):
    for call in (patrol.simulation, patrol.playback):
        with pytest.raises(FleetError, match="from 0 to"):
            call(time)


def test_a_step_that_raised_and_a_command_that_was_interrupted_replay(tmp_path):
    class Interrupting(str):
        __slots__ = ()

        def strip(self):
            raise KeyboardInterrupt

    sim = Simulation()
    go(robot(sim, "amr", at(0, 0)), at(5, 0))
    sim.add_system("nudge", nudge(3, lambda sim: (sim["amr"].stop(), 1 / 0)), state={})
    with Recorder(sim, tmp_path / "run.mcap"):
        with pytest.raises(ZeroDivisionError):
            sim.step(9)
        sim.step(3)
        with pytest.raises(KeyboardInterrupt):
            sim.site.add_level(Interrupting("L1"), 0)
        sim.step(3)
    agrees(tmp_path / "run.mcap", sim, systems=sim._engine.code)


def test_what_a_system_submits_is_given_once(tmp_path):
    sim = Simulation()
    sim.add_system("nudge", nudge(3, lambda sim: sim.submit(lambda sim: sim.spawn("cube", [at(0, 0)]))), state={})
    with Recorder(sim, tmp_path / "run.mcap"):
        sim.step(9)
    assert len(agrees(tmp_path / "run.mcap", sim, systems=sim._engine.code)) == 1


def test_the_commands_of_a_callback_that_a_system_subscribes_are_given_once(tmp_path):
    def subscribe(sim):
        sim.on_step(lambda sim: sim.tick == 5 and sim.spawn("cube", [at(0, 0)]))
        sim.on_event("spawned", lambda event: go(sim[event.names[0]], at(1, 0)))

    sim = Simulation()
    sim.add_system("nudge", nudge(3, subscribe), state={})
    with Recorder(sim, tmp_path / "run.mcap"):
        sim.step(9)
    assert len(agrees(tmp_path / "run.mcap", sim, systems=sim._engine.code)) == 2


def test_a_run_that_goes_on_after_ctrl_c_anywhere_in_a_step_replays(tmp_path):
    sim, lines_left, interrupts = Simulation(), 0, 0
    agent = robot(sim, "amr", at(0, 0))
    sim.add_system("count", command_scene.count, state={"steps": 0, "by": 1})

    def interrupt(frame, event, argument):
        nonlocal lines_left
        if frame.f_code.co_filename.endswith(("engine.py", "recorder.py")) and frame.f_code.co_name != "step":
            lines_left -= 1
            if lines_left == 0:
                os.kill(os.getpid(), signal.SIGINT)
            return interrupt

    with Recorder(sim, tmp_path / "run.mcap"):
        while lines_left <= 0:
            agent.add_action(WaitAction(0.1), preempt=True)
            lines_left, tracer = 1 + 3 * interrupts, sys.gettrace()
            sys.settrace(interrupt)
            try:
                sim.step()
            except KeyboardInterrupt:
                interrupts += 1
            finally:
                sys.settrace(tracer)
            sim.step(2)
    assert interrupts > 20
    agrees(tmp_path / "run.mcap", sim, systems=command_scene.SYSTEMS)


@pytest.mark.parametrize("timestep", [1 / 240, 1 / 30])
def test_a_recording_keeps_the_simulations_time_with_any_timestep(tmp_path, timestep):
    sim = Simulation(timestep)
    sim.step(7000)
    go(robot(sim, "amr", at(0, 0)), at(9, 0))
    with Recorder(sim, tmp_path / "run.mcap", rate=1000):
        sim.step(20)
    with Recording(tmp_path / "run.mcap") as recording:
        assert recording.end == pytest.approx(sim.time, abs=1e-9)
        playback = recording.playback()
        for tick in range(7000, 7021):
            assert playback.tick == recording.playback(tick * timestep).tick == tick
            assert recording.simulation(tick * timestep).tick == tick
            playback.step()


def test_paths_can_begin_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    sim = Simulation()
    Recorder(sim, "~/run.mcap").close()
    sim.save_snapshot("~/run.snapshot")
    with Recording("~/run.mcap") as recording:
        recording.save("~/copy.mcap")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["copy.mcap", "run.mcap", "run.snapshot"]


def test_seeking_simulates_no_longer_than_the_delta_period_however_few_the_frames(tmp_path):
    sim, steps = Simulation(), []
    sim.add_system("count", lambda sim, state: steps.append(sim.tick), state={})
    with Recorder(sim, tmp_path / "run.mcap", rate=0.001, delta_period=2):
        sim.step(100)
    steps.clear()
    with Recording(tmp_path / "run.mcap") as recording:
        recording.simulation(7.5, systems=sim._engine.code)
    assert steps == list(range(60, 75))


def test_what_no_snapshot_can_hold_is_refused_before_anything_changes(tmp_path):
    sim = Simulation()
    sim.add_system("secretive", lambda sim, state: None)
    with pytest.raises(SnapshotError, match="secretive"):
        Recorder(sim, tmp_path / "run.mcap")
    assert not list(tmp_path.iterdir())
    sim.remove_system("secretive")
    with Recorder(sim, tmp_path / "run.mcap"):
        before = sim.state_hash()
        for refused in (
            lambda: sim.add_system("secretive", print),
            lambda: sim.traffic.set_planner(print),
            lambda: Recorder(sim, tmp_path / "other.mcap"),
        ):
            with pytest.raises(RecordingError):
                refused()
        assert sim.state_hash() == before
        sim.step()
    agrees(tmp_path / "run.mcap", sim)


def test_a_recording_that_cannot_go_on_says_so_once_and_the_run_goes_on(tmp_path):
    sim = Simulation()
    go(robot(sim, "amr", at(0, 0)), at(9, 0))
    sim.add_system("spoil", lambda sim, state: sim.tick == 15 and state.update(seen={1}), state={})
    recorder = Recorder(sim, tmp_path / "run.mcap", delta_period=1)
    with pytest.raises(RecordingError, match=r"ended at 2 s.*'spoil'.*set"):
        sim.step(30)
    assert (recorder.closed, sim.tick) == (True, 21)
    sim.step(9)
    recorder.close()
    assert sim["amr"].pose.position[0] == pytest.approx(2 + 1.0 * 2)
    with Recording(tmp_path / "run.mcap") as recording:
        np.testing.assert_allclose(recording.playback(1.9)["amr"].pose.position, (1.9**2 / 2, 0, 0.1))


def test_a_recording_verifies_although_somebody_listened_for_teleports(tmp_path):
    sim = Simulation()
    (robot,) = sim.spawn("cube", [Pose()])
    sim.on_event("teleported", lambda event: None)
    with Recorder(sim, tmp_path / "run.mcap"):
        sim.step()
        robot.set_pose(Pose((1, 0, 0)))
        sim.step()
    with Recording(tmp_path / "run.mcap") as recording:
        assert recording.verify().difference is None
