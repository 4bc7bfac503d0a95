"""Conveyors carry items, queue them and hand them over."""

import cProfile
import itertools
import math
import pstats
import runpy
from pathlib import Path

import numpy as np
import pytest
from handling_scenes import assert_continues_from_every_tick, at, do, failure, finish, is_at

from pybullet_fleet_core import ActionStatus, DropAction, ErrorCode, PickAction, Simulation
from pybullet_fleet_core.errors import (
    InvalidValueError,
    RemovedObjectError,
    SnapshotError,
    UnknownNameError,
    UnsupportedError,
)

# A tote's circle is 0.5 m across, and 0.1 m is left between two.
RADIUS, PITCH = 0.25, 0.6


def totes(sim, count):
    return sim.add_objects("tote", [at(index, -20) for index in range(count)])


def feed(sim, belt, items, steps, each_step=lambda: None):
    """Put items on a belt as fast as it takes them. Returns those that are left."""
    items = list(items)
    for _ in range(steps):
        if items and belt.put(items[0]):
            items.pop(0)
        sim.step()
        each_step()
    return items


def test_an_item_rides_at_the_speed_of_the_belt_and_rests_at_its_end(backend):
    sim, events = Simulation(backend=backend), []
    belt, (tote,) = sim.site.add_conveyor("belt", (0, 0, 0.5), (0, 2.5, 0.5), speed=0.8), totes(sim, 1)
    sim.on_event("item_arrived", lambda event: events.append((event.tick, event.names)))
    assert belt.put(tote)
    sim.step(10)
    # It gathers speed during its first step.
    assert is_at(tote, 0, RADIUS + 0.8 * 0.95, 0.5, within=0.003)
    assert (belt.items, belt.ready) == ([tote], None)
    sim.step(30)
    assert is_at(tote, 0, 2.5 - RADIUS, 0.5, within=0.003)
    assert (belt.ready, sim.collision_count, sim.site.conveyors) == (tote, 0, {"belt": belt})
    assert events == [(26, ("belt", tote.name))]


@pytest.mark.parametrize("response", ["stop", "report"])
def test_items_queue_with_a_gap_and_close_up_when_one_is_taken(response):
    sim = Simulation(collision_response=response)
    belt, items = sim.site.add_conveyor("belt", (0, 0, 0.5), (3, 0, 0.5)), totes(sim, 7)
    assert feed(sim, belt, items, 100) == items[5:]
    assert is_at(items[5], 5, -20, 0)
    queue = 3 - RADIUS - PITCH * np.arange(5)
    assert [item.pose.position[0] for item in belt.items] == pytest.approx(queue)
    items[0].remove()
    items[2].set_pose(at(0, 5))
    items[3].collision_mode = "static"
    items[3].set_pose(at(0, 8))
    sim.step(60)
    assert belt.items == [items[1], items[4]]
    assert [item.pose.position[0] for item in belt.items] == pytest.approx(queue[:2])
    assert is_at(items[2], 0, 5, 0)
    assert sim.collision_count == 0


def test_moving_items_cost_no_python():
    def calls_in_a_step(count):
        sim, profile = Simulation(), cProfile.Profile()
        feed(sim, sim.site.add_conveyor("belt", (0, 0, 0.5), (50, 0, 0.5)), totes(sim, count), 300)
        profile.runcall(sim.step)
        return pstats.Stats(profile).total_calls

    assert calls_in_a_step(20) == calls_in_a_step(1)


def test_a_stopped_belt_holds_its_items_until_it_runs_again(backend):
    sim = Simulation(backend=backend)
    belt, (tote,) = sim.site.add_conveyor("belt", (0, 0, 0.5), (1.5, 0, 0.5)), totes(sim, 1)
    feed(sim, belt, [tote], 5)
    belt.stopped, pose = True, tote.pose
    sim.step(10)
    assert (tote.pose, belt.stopped) == (pose, True)
    belt.stopped = False
    sim.step(17)
    assert belt.ready == tote


LAYOUTS = {
    "straight": ((6, 0, 0.5), 0.5),
    "corner": ((3, 3, 0.5), 0.5),
    "slower": ((3, 3, 0.5), 0.2),
    "faster": ((6, 0, 0.5), 2.0),
    "uphill": ((6, 0, 1.5), 0.5),
    "downhill": ((6, 0, -0.5), 0.5),
}


@pytest.mark.parametrize("response", ["stop", "report"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_full_belt_backs_up_the_one_that_feeds_it_and_all_items_come_out_in_order(layout, response):
    sim, (end, speed), out = Simulation(collision_response=response), LAYOUTS[layout], []
    second = sim.site.add_conveyor("second", (3, 0, 0.5), end, speed=speed)
    first, items = sim.site.add_conveyor("first", (0, 0, 0.5), (3, 0, 0.5), feeds=second), totes(sim, 14)
    left = feed(sim, first, items, 400)
    assert (len(second.items), first.feeds) == (5, second)
    assert second.items + first.items + left == items
    assert len(first.items) in (4, 5)

    def take():
        if second.ready:
            out.append((sim.time, second.ready))
            second.ready.remove()

    feed(sim, first, left, 600, take)
    assert [item for _, item in out] == items
    assert sim.collision_count == 0
    ideal = PITCH / min(speed, 0.5)
    assert ideal - 0.01 <= (out[-1][0] - out[6][0]) / 7 <= 1.6 * ideal


def test_two_belts_that_feed_one_take_turns():
    sim, out = Simulation(collision_response="report"), []
    main = sim.site.add_conveyor("main", (0, 0, 0.5), (3, 0, 0.5))
    sides = [sim.site.add_conveyor(f"side{y}", (0.25, 3 * y, 0.5), (0.25, 0.4 * y, 0.5), feeds="main") for y in (1, -1)]
    items = totes(sim, 8)
    for pair in zip(items[::2], items[1::2], strict=True):
        assert all(side.put(item) for side, item in zip(sides, pair, strict=True))
        sim.step(13)
    for _ in range(300):
        sim.step()
        if main.ready:
            out.append(main.ready)
            main.ready.remove()
    assert (out, sim.collision_count) == (items, 0)


@pytest.mark.parametrize("model", ["arm", "omni_robot"])
@pytest.mark.parametrize("response", ["stop", "report"])
def test_a_robot_waits_for_items_at_one_belt_and_for_room_on_another(model, response):
    sim = Simulation(collision_response=response)
    source = sim.site.add_conveyor("in", (3, 0, 0.5), (0.5, 0, 0.5))
    sink = sim.site.add_conveyor("out", (0, 0.5, 0.5), (0, 1.7, 0.5))
    (robot,), items = sim.spawn(model, [at(0)]), totes(sim, 3)
    work = [robot.add_action(action) for _ in items for action in (PickAction(source), DropAction(at=sink))]
    sim.step(20)
    feed(sim, source, items, 400)
    assert (sink.items, robot.cargo, robot.actions) == (items[:2], items[2:], work[-1:])
    sink.ready.remove()
    sim.step(80)
    assert {action.status for action in work} == {ActionStatus.SUCCEEDED}
    assert (sink.items, sim.collision_count) == (items[1:], 0)


def test_robots_that_wait_at_a_belt_are_served_in_the_order_in_which_they_came():
    sim = Simulation()
    belt, items = sim.site.add_conveyor("belt", (3, 0, 0.5), (0, 0, 0.5)), totes(sim, 2)
    robots = sim.spawn("rack_lifter", [at(0, 0.8), at(0, -0.8)])
    for robot in reversed(robots):
        robot.add_action(PickAction("belt"))
        sim.step()
    feed(sim, belt, items, 100)
    assert [robot.cargo for robot in robots] == [items[1:], items[:1]]


def test_a_pick_of_an_item_that_is_on_its_way_waits_for_it():
    sim = Simulation()
    belt, (tote,) = sim.site.add_conveyor("belt", (3, 0, 0.5), (0.5, 0, 0.5)), totes(sim, 1)
    belt.put(tote)
    do(sim, sim.spawn("arm", [at(0)])[0], PickAction(tote))
    assert belt.items == []


def test_a_robot_does_not_wait_at_a_belt_that_it_cannot_reach():
    sim = Simulation()
    belt, (robot,) = sim.site.add_conveyor("belt", (9, 0, 0.5), (5, 0, 0.5)), sim.spawn("omni_robot", [at(0)])
    assert failure(sim, robot, PickAction(belt)) == "OUT_OF_REACH"
    do(sim, robot, PickAction(sim.add_objects("tote", [at(0.8)])[0]))
    assert failure(sim, robot, DropAction(at=belt)) == "OUT_OF_REACH"


def test_removing_a_belt_ends_the_actions_at_it_and_leaves_its_items_where_they_are():
    sim = Simulation()
    second = sim.site.add_conveyor("second", (2, 0, 0.5), (6, 0, 0.5))
    first, items = sim.site.add_conveyor("first", (0, 0, 0.5), (2, 0, 0.5), feeds=second), totes(sim, 2)
    pick = sim.spawn("omni_robot", [at(6.5)])[0].add_action(PickAction(second))
    feed(sim, first, items, 44)
    assert (second.items, first.items) == (items[:1], items[1:])
    pose = items[0].pose
    second.body.remove()
    sim.step(30)
    assert (pick.error_code, items[0].pose, first.feeds) == (ErrorCode.REMOVED, pose, None)
    assert list(sim.fork().site.conveyors) == ["first"]
    with pytest.raises(RemovedObjectError):
        second.put(items[0])


def test_a_belt_that_is_moved_works_at_its_new_place():
    sim = Simulation()
    belt, items = sim.site.add_conveyor("belt", (0, 0, 0.5), (2, 0, 0.5)), totes(sim, 2)
    belt.put(items[0])
    belt.body.set_pose(at(5, 5, 1, yaw=math.pi / 2))
    feed(sim, belt, items[1:], 40)
    assert belt.end == pytest.approx((5, 7, 1))
    assert is_at(items[0], RADIUS, 0, 0.5, within=0.003)
    assert is_at(belt.ready, 5, 7 - RADIUS, 1, within=0.003)


def test_an_ingestor_takes_an_item_off_a_belt():
    sim = Simulation()
    belt, (robot,) = sim.site.add_conveyor("belt", (0, 0, 0.5), (4, 0, 0.5)), sim.spawn("omni_robot", [at(0, 0.6)])
    feed(sim, belt, items := totes(sim, 1), 2)
    assert sim.site.add_ingestor("bin", at(0, 3)).request("1", [robot])
    sim.step(10)
    assert (belt.items, items[0].pose) == ([], at(0, 3))


def test_bad_belts_and_bad_items_are_refused_and_change_nothing():
    sim = Simulation()
    belt, (tote,) = sim.site.add_conveyor("belt", (0, 0, 1), (3, 0, 1)), totes(sim, 1)
    sim.site.add_conveyor("side", (0, 3, 1), (0, 0, 1), feeds=belt)
    (robot,), add = sim.spawn("omni_robot", [at(9)]), sim.site.add_conveyor
    belt.put(tote)
    before = sim.state_hash()
    for call, error, words in (
        (lambda: add("b", (0, 0, 0), (0, 0, 1)), InvalidValueError, "45 degrees"),
        (lambda: add("b", (0, 0), (1, 0)), InvalidValueError, "shape"),
        (lambda: add("b", (0, 0, 0), (1, 0, 0), speed=0), InvalidValueError, "speed"),
        (lambda: add("b", (9, 0, 1), (5, 0, 1), feeds=belt), InvalidValueError, "ends 5 m from"),
        (lambda: add("b", (-3, 0, 1), (0, 0, 1), feeds=belt), InvalidValueError, "both feed"),
        (lambda: add("b", (-3, 0, 1), (0, 0, 1), feeds="blet"), UnknownNameError, "belt"),
        (lambda: belt.put(robot), UnsupportedError, "a robot"),
        (lambda: belt.put("side"), UnsupportedError, "static"),
        (lambda: belt.put(tote), UnsupportedError, "already"),
        (lambda: setattr(belt.body, "collision_mode", "3d"), UnsupportedError, "always static"),
    ):
        with pytest.raises(error, match=words):
            call()
    assert sim.state_hash() == before


def cell(backend="native", **options):
    """An arm takes totes from two belts in a row and puts them on a third, where a robot takes them."""
    sim = Simulation(backend=backend, **options)
    second = sim.site.add_conveyor("second", (2, 0, 0.5), (0.5, 0, 0.5), speed=0.4)
    sim.site.add_conveyor("first", (2, -2, 0.5), (2, 0, 0.5), feeds=second)
    sim.site.add_conveyor("third", (0, 0.5, 0.5), (0, 2, 0.5))
    sim.spawn("arm", [at(0)], names=["arm"])
    sim.spawn("omni_robot", [at(0, 2.5)], names=["cart"])
    return sim


def test_a_snapshot_at_any_tick_of_a_working_cell_continues_exactly(backend):
    sim = cell(backend, timestep=0.25 if backend == "native" else 0.5)
    for action in (PickAction("second"), DropAction(at="third")):
        sim["arm"].add_action(action)
    pick = sim["cart"].add_action(PickAction("third"))
    feed(sim, sim.site.conveyors["first"], totes(sim, 2), round(2 / sim.timestep))
    assert_continues_from_every_tick(sim, round(18 / sim.timestep), every=1 if backend == "native" else 6)
    finish(sim, pick)
    assert (pick.status, sim.collision_count) == (ActionStatus.SUCCEEDED, 0)


def upset(sim, random):
    arm, cart, belts = sim["arm"], sim["cart"], list(sim.site.conveyors.values())
    belt, riding = belts[random.integers(3)], [item for belt in belts for item in belt.items] + arm.cargo
    match random.integers(6):
        case 0:
            belt.stopped = not belt.stopped
        case 1 if riding:
            riding[random.integers(len(riding))].remove()
        case 2:
            (arm, cart)[random.integers(2)].stop()
        case 3:
            arm.stalled = not arm.stalled
        case 4 if riding:
            riding[random.integers(len(riding))].set_pose(at(sim.tick, 30))
        case 5:
            (tote,) = sim.add_objects("tote", [at(sim.tick, 40)])
            belt.put(tote)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 40))])
def test_a_cell_gets_through_its_items_after_any_series_of_upsets(seed):
    sim, random, delivered = cell(collision_response="report"), np.random.default_rng(seed), []
    arm, cart, belts = sim["arm"], sim["cart"], sim.site.conveyors

    def work():
        if not arm.actions:
            arm.add_action(DropAction(at="third") if arm.cargo else PickAction("second"))
        if not cart.actions:
            cart.add_action(PickAction("third"))
        for item in cart.cargo:
            delivered.append(item.name)
            item.remove()
        for belt in belts.values():
            gaps = [math.dist(a.pose.position, b.pose.position) for a, b in itertools.pairwise(belt.items)]
            assert min(gaps, default=1) > 0.45

    left = totes(sim, 25)
    for _ in range(60):
        left = feed(sim, belts["first"], left, random.integers(1, 25), work)
        upset(sim, random)
        assert sim.fork().state_hash() == sim.state_hash()
    arm.stalled = False
    for belt in belts.values():
        belt.stopped = False
    waiting = [item.name for belt in belts.values() for item in belt.items]
    feed(sim, belts["first"], [], 100 * (len(waiting) + 2), work)
    assert set(waiting) <= set(delivered)
    assert len(set(delivered)) == len(delivered)


def test_the_example_of_a_mobile_manipulator_lines_its_totes_up_on_the_table(capsys):
    example = Path(__file__).resolve().parents[3] / "examples" / "manipulator_at_conveyor.py"
    if not example.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    sim = runpy.run_path(str(example))["main"]()
    assert all(is_at(sim[f"tote_{index}"], -3.85, y, 0.6) for index, y in enumerate((-0.7, 0, 0.7)))
    assert (capsys.readouterr().out.count("SUCCEEDED"), sim.collision_count) == (12, 0)


@pytest.mark.parametrize(
    "damage",
    [
        lambda state, belt: belt.riders.clear(),
        lambda state, belt: setattr(belt, "feeds", state.rows["first"]),
        lambda state, belt: setattr(belt, "end", belt.start),
        lambda state, belt: belt.waiting.append(state.rows["cart"]),
        lambda state, belt: state.handling.lines[state.rows["second"]].append(99),
        lambda state, belt: state.handling.timers.update({0: {0}}),
        lambda state, belt: setattr(state.queues[state.rows["arm"]][0], "goal", [0.0]),
        lambda state, belt: setattr(state.queues[state.rows["arm"]][0], "link", "claw"),
    ],
)
def test_a_snapshot_whose_conveyors_or_actions_make_no_sense_is_refused(damage):
    sim = cell()
    sim["arm"].add_action(PickAction("second"))
    feed(sim, sim.site.conveyors["first"], totes(sim, 1), 5)
    state = sim._engine.state
    damage(state, state.handling.belts[state.rows["first"]])
    with pytest.raises(SnapshotError, match="inconsistent"):
        sim.fork()


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 60))])
def test_items_of_any_size_never_touch_on_belts_of_any_speed_that_stop_and_start(seed):
    random, belts, end, heading = np.random.default_rng(seed), [], np.array([0, 0, 1.0]), 0.0
    sim = Simulation(timestep=random.choice([0.05, 0.1, 0.25]), collision_response=("report", "stop")[seed % 2])
    for index in range(4):
        start = end - random.uniform(1.2, 3) * np.array([math.cos(heading), math.sin(heading), 0])
        speed, feeds = random.choice([0.3, 0.5, 1.5]), belts[-1] if belts else None
        belts.append(sim.site.add_conveyor(f"belt{index}", start, end, speed=speed, feeds=feeds))
        end, heading = start, random.choice([0, math.pi / 2])
    sizes = random.uniform(0.1, 0.5, (20, 3))
    items = [sim.add_object("box", at(x, 20), size=size, collision_mode="3d") for x, size in enumerate(sizes)]
    left, out = list(items), []

    def take():
        if belts[0].ready:
            out.append(belts[0].ready)
            out[-1].remove()

    for _ in range(40):
        left = feed(sim, belts[-1], left, random.integers(1, 30), take if random.random() < 0.5 else lambda: None)
        belts[random.integers(4)].stopped = bool(random.random() < 0.3)
    for belt in belts:
        belt.stopped = False
    while len(out) < len(items) and sim.time < 600:
        left = feed(sim, belts[-1], left, 10, take)
    assert (out, sim.collision_count) == (items, 0)


def test_a_pick_of_an_item_that_is_jammed_on_its_conveyor_fails_and_names_the_obstacle(backend):
    sim = Simulation(backend=backend, timestep=0.25, blocked_timeout=2)
    belt, (first, second) = sim.site.add_conveyor("belt", (0, 0, 0.5), (3, 0, 0.5)), totes(sim, 2)
    sim.add_object("box", at(1.6, 0, 0.7), size=0.2, name="beam")
    assert feed(sim, belt, [first, second], 8) == []
    (cart,) = sim.spawn("omni_robot", [at(1, 0.7)])
    for item, obstacle in ((first, "beam"), (second, first.name)):
        assert failure(sim, cart, pick := PickAction(item)) == "BLOCKED"
        assert repr(obstacle) in pick.error_msg


@pytest.mark.parametrize("model", ["omni_robot", "arm"])
def test_a_robot_does_not_wait_for_a_conveyor_on_another_floor(model):
    sim = Simulation()
    belt, (robot,) = sim.site.add_conveyor("belt", (0, 0, 0.5), (3, 0, 0.5)), sim.spawn(model, [at(3, 0.6, 4)])
    assert failure(sim, robot, PickAction(belt)) == "OUT_OF_REACH"


def test_a_wait_at_a_conveyor_ends_with_the_battery():
    sim = Simulation()
    belt, (cart,) = sim.site.add_conveyor("belt", (0, 0, 0.5), (3, 0, 0.5)), sim.spawn("omni_robot", [at(3, 0.7)])
    cart.charge = 1e-4
    pick = cart.add_action(PickAction(belt))
    sim.step(3)
    copy = sim.fork()
    while cart.charge:
        assert not pick.done
        sim.step()
    sim.step()
    copy.step(sim.tick - copy.tick)
    assert (pick.error_code, copy.state_hash()) == (ErrorCode.BATTERY_EMPTY, sim.state_hash())


@pytest.mark.parametrize("how", ["teleported", "made static", "put elsewhere"])
def test_a_wait_for_an_entry_ends_when_the_item_is_taken_away(how):
    sim = Simulation()
    belt, other = (sim.site.add_conveyor(f"belt_{y}", (0, y, 0.5), (3, y, 0.5)) for y in (0, 9))
    (cart,), (held, ahead) = sim.spawn("omni_robot", [at(0, 0.7)]), sim.add_objects("tote", [at(0, 1.4), at(9)])
    belt.put(ahead)
    belt.stopped = True
    do(sim, cart, PickAction(held))
    drop = cart.add_action(DropAction(at=belt))
    sim.step(5)
    if how == "teleported":
        held.set_pose(at(7, 7))
    elif how == "made static":
        held.collision_mode = "static"
    else:
        other.put(held)
    sim.step()
    assert drop.error_code is ErrorCode.NOT_HOLDING
