"""Callbacks, other threads, and users' own components, systems and controllers."""

import signal
import sys
import threading
import time

import numpy as np
import pytest
from scenes import at, events_of, go, random_scene, robot

from pybullet_fleet_core import FleetError, Simulation
from pybullet_fleet_core._backends.interrupts import uninterrupted
from pybullet_fleet_core.errors import SnapshotError


def fail(*_):
    raise KeyError("mine")


def test_a_step_callback_runs_after_each_step_until_it_is_ended():
    sim, ticks = Simulation(), []
    end = sim.on_step(lambda sim: ticks.append(sim.tick))
    sim.step(3)
    end()
    sim.step(3)
    assert ticks == [1, 2, 3]


@pytest.mark.parametrize(
    "attach",
    [
        lambda sim: sim.on_step(fail),
        lambda sim: sim.on_event("collision_began", fail),
        lambda sim: (sim.add_system("bad", fail), lambda: sim.remove_system("bad"))[1],
    ],
    ids=["step", "event", "system"],
)
def test_an_exception_reaches_the_caller_and_leaves_a_whole_step(attach):
    sim, clean = random_scene(0, robots=60), random_scene(0, robots=60)
    detach = attach(sim)
    seen, expected = events_of(sim, "collision_began"), events_of(clean, "collision_began")
    with pytest.raises(KeyError, match="mine"):
        sim.step(10)
    clean.step()
    detach()
    assert sim.state_hash() == clean.state_hash()
    assert seen == expected != []
    sim.step(5)
    assert sim.tick == 6


def test_ctrl_c_leaves_a_whole_step():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for delay in np.linspace(0.002, 0.02, 12):
            sim, clean = random_scene(0), random_scene(0)
            timer = threading.Timer(delay, signal.raise_signal, [signal.SIGINT])
            with pytest.raises(KeyboardInterrupt):  # noqa: PT012
                timer.start()
                sim.step(10**9)
            timer.join()
            clean.step(sim.tick + 1)
            sim.step()
            assert sim.state_hash() == clean.state_hash()
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_callback_cannot_step_and_a_system_cannot_snapshot():
    sim = Simulation()
    end = sim.on_step(lambda sim: sim.step())
    with pytest.raises(FleetError, match="during a step"):
        sim.step()
    end()
    sim.add_system("saver", lambda sim, _: sim.snapshot(), state={})
    with pytest.raises(FleetError, match="inside a step"):
        sim.step()
    assert sim.tick == 2


def test_a_collision_callback_can_remove_what_collided():
    sim = Simulation(collision_response="report")
    sim.spawn("cube", [at(1, 0), at(2, 0)])
    go(robot(sim, "mower", at(0, 0)), at(3, 0))
    sim.on_event("collision_began", lambda event: sim[event.names[0]].remove())
    ended = events_of(sim, "collision_ended")
    sim.step(40)
    assert ([agent.name for agent in sim.robots], len(ended)) == (["mower"], 2)


def test_commands_from_other_threads_are_applied_between_steps():
    sim, futures = Simulation(), []

    def submit(number):
        for index in range(50):
            futures.append(sim.submit(lambda sim, index=index: sim.spawn("cube", [at(number, index)])[0].name))

    threads = [threading.Thread(target=submit, args=(number,)) for number in range(4)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        sim.step()
    refused, tick = sim.submit(lambda sim: sim["nobody"]), sim.tick
    sim.step(0)
    assert sorted(future.result(0) for future in futures) == sorted(sim.group().names)
    assert (len(futures), sim.tick, type(refused.exception(0)).__name__) == (200, tick, "UnknownNameError")


def wear_out(sim, state):
    group = sim.group()
    group.set("wear", group.get("wear") + np.linalg.norm(group.velocities[:, :3], axis=1) * sim.timestep)
    state["log"].append((sim.tick, sim.random.random()))


def test_a_component_and_a_system_live_in_snapshots():
    sim = Simulation()
    sim.add_component("wear", 1.0)
    go(robot(sim, "a", at(0, 0)), at(4, 0))
    robot(sim, "b", at(0, 1))
    kept = {"log": [], 3: {"$": np.arange(3, dtype=np.int16)}, (1, 2): np.float32(0.1), "raw": b"\0"}
    sim.add_system("wear", wear_out, state=kept)
    sim.step(15)
    with pytest.raises(SnapshotError, match="system 'wear'"):
        Simulation.from_snapshot(sim.snapshot())
    copy = Simulation.from_snapshot(sim.snapshot(), systems={"wear": wear_out})
    assert repr(copy.system_state("wear")) == repr(sim.system_state("wear"))
    sim.step(30)
    copy.step(30)
    assert copy.state_hash() == sim.state_hash()
    copy["a"].remove()
    robot(copy, "in_its_row", at(0, 0))
    assert (sim.group().get("wear"), copy.group().get("wear").tolist()) == (pytest.approx([5, 1]), [1, 1])


def test_state_that_a_snapshot_cannot_hold_is_named():
    sim = Simulation()
    sim.add_controller("secretive", lambda *_: (0, 0, 0, 0), [])
    with pytest.raises(SnapshotError, match="controller 'secretive' has not declared"):
        sim.snapshot()
    sim.remove_system("secretive")
    sim.add_system("hoarder", lambda _, state: state["things"].append(threading.Lock()), state={"things": []})
    sim.step()
    with pytest.raises(SnapshotError, match=r"system 'hoarder'\['things'\]\[0\] is a lock"):
        sim.snapshot()


def test_state_that_holds_one_object_twice_is_refused():
    shared = []
    with pytest.raises(SnapshotError, match=r"\['b'\] is the same object as .*\['a'\]"):
        Simulation().add_system("aliased", print, state={"a": shared, "b": shared})


def test_a_controlled_robot_takes_no_action_and_no_second_controller():
    sim = Simulation()
    agent = robot(sim, "a", at(0, 0))
    sim.add_controller("first", print, [agent])
    for command in (lambda: go(agent, at(1, 0)), lambda: sim.add_controller("second", print, [agent])):
        with pytest.raises(FleetError, match="'a' is driven by the controller 'first'"):
            command()


def test_a_submitted_exit_reaches_both_threads():
    sim = Simulation()
    future = sim.submit(lambda _: sys.exit(3))
    with pytest.raises(SystemExit):
        sim.step(5)
    assert (future.exception(0).code, sim.tick) == (3, 1)


@pytest.mark.parametrize("values", [1.5, [1, 2, 3], "x", np.nan, 2**70])
def test_a_component_refuses_what_it_would_store_wrongly(values):
    sim = Simulation()
    sim.spawn_grid("cube", 2)
    sim.add_component("orders", 7)
    with pytest.raises(FleetError, match="'orders' cannot hold"):
        sim.group().set("orders", values)
    assert sim.group().get("orders").tolist() == [7, 7]


def seek(agent, state):
    return state["goal"] - agent.pose.position[0], 0, 0, 0


def seek_all(group, state):
    return np.outer(state["goal"] - group.positions[:, 0], (1, 0, 0, 0))


@pytest.mark.parametrize(("control", "batched"), [(seek, False), (seek_all, True)])
def test_a_controller_drives_within_the_limits_and_the_protective_stop(backend, control, batched):
    sim = Simulation(backend=backend)
    free, blocked, gone = (robot(sim, name, at(0, y)) for y, name in enumerate(["free", "blocked", "gone"]))
    sim.add_object("box", at(2, 1), size=0.5, name="crate")
    sim.add_controller("seek", control, [free, blocked, gone], batched=batched, state={"goal": 3.0})
    sim.step(10)
    assert free.pose.position[0] == pytest.approx(0.5)
    gone.remove()
    bystander = robot(sim, "bystander", at(0, 2))
    sim.restore(sim.snapshot())
    sim.step(90)
    assert (free.pose.position[0], blocked.blocked_by) == (pytest.approx(3, abs=0.01), "crate")
    assert (bystander.pose, sim.collision_count) == (at(0, 2), 0)


def test_a_controllers_bad_command_names_it_and_its_robots_brake():
    sim = Simulation()
    agent = robot(sim, "a", at(0, 0))
    sim.add_controller("wild", lambda *_: (np.nan if sim.tick == 5 else 1, 0, 0, 0), [agent])
    with pytest.raises(FleetError, match=r"controller 'wild'.*nan"):
        sim.step(10)
    assert (sim.tick, agent.velocity[0]) == (6, pytest.approx(0.4))


def test_the_profile_charges_each_stage_that_ran():
    sim = Simulation()
    go(robot(sim, "a", at(0, 0)), at(1, 0))
    sim.step(7)
    profile = sim.profile(reset=True)
    assert {stage for stage, seconds in profile.seconds.items() if seconds} == {
        "actions",
        "scene",
        "motion",
        "collisions",
        "contacts",
    }
    assert ("7 steps" in str(profile), sim.profile().steps) == (True, 0)


def test_python_does_no_more_for_a_thousand_robots_than_for_ten():
    def calls(count):
        sim, made = Simulation(), []
        for agent in sim.spawn_grid("cube", count):
            go(agent, at(agent.pose.position[0] + 50, agent.pose.position[1]), max_speed=0.1)
        sim.step()
        sys.setprofile(lambda *_: made.append(None))
        sim.step(5)
        sys.setprofile(None)
        return len(made)

    assert calls(1000) == calls(10)


@pytest.mark.long
def test_a_ctrl_c_that_another_thread_took_just_before_does_not_land_in_the_work():
    previous, stages = signal.signal(signal.SIGINT, signal.default_int_handler), []

    def work():
        stages.append("begun")
        time.sleep(0)
        stages.clear()

    try:
        for _ in range(300):
            timer = threading.Timer(0.0005, signal.raise_signal, [signal.SIGINT])
            with pytest.raises(KeyboardInterrupt):  # noqa: PT012
                timer.start()
                while True:
                    sum(number for number in range(1000))
                    uninterrupted(work)
            timer.join()
            assert not stages
    finally:
        signal.signal(signal.SIGINT, previous)
