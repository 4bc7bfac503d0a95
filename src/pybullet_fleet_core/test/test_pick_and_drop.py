"""Lifters, arms and decks pick things up and put them down."""

import math

import numpy as np
import pytest
from handling_scenes import assert_continues_from_every_tick, at, do, failure, finish, is_at
from scenes import CRANE

from pybullet_fleet_core import (
    ActionStatus,
    DropAction,
    ErrorCode,
    JointAction,
    MoveAction,
    PickAction,
    Simulation,
)
from pybullet_fleet_core.errors import InvalidValueError, UnknownNameError

KINDS = {
    "lifter": ("rack_lifter", "rack", 0.0),
    "arm": ("mobile_manipulator", "tote", 0.8),
    "deck": ("omni_robot", "tote", 0.8),
}


def scene(kind, backend="native", **options):
    """A robot at the origin, and an item that it can pick from there."""
    sim, (robot, item, x) = Simulation(backend=backend, **options), KINDS[kind]
    return sim, sim.spawn(robot, [at(0)], names=["robot"])[0], sim.add_objects(item, [at(x)], names=["item"])[0]


@pytest.mark.parametrize("load", ["rack", "pallet"])
@pytest.mark.parametrize("side", range(4))
def test_a_lifter_drives_under_its_load_from_any_side_at_full_speed_and_turns_there(load, side):
    sim, yaw = Simulation(), side * math.pi / 2
    (robot,) = sim.spawn("rack_lifter", [at(-4 * math.cos(yaw), -4 * math.sin(yaw), yaw=yaw)])
    sim.add_objects(load, [at(0)])
    # 4 m at 1.5 m/s and 1 m/s².
    assert do(sim, robot, MoveAction([at(0, yaw=yaw)])) == math.ceil((4 / 1.5 + 1.5) / 0.1)
    do(sim, robot, MoveAction([at(0, yaw=yaw + 3)]))
    assert sim.collision_count == 0


def test_a_lifter_raises_a_rack_carries_it_round_a_corner_and_sets_it_down(backend):
    sim, robot, rack = scene("lifter", backend)
    assert do(sim, robot, PickAction(rack)) == 10
    assert (robot.cargo, rack.carrier) == ([rack], robot)
    assert is_at(rack, 0, 0, 0.06)
    do(sim, robot, MoveAction([at(1), at(1, 1, yaw=math.pi / 2)]), DropAction(), MoveAction([at(1, 2.5)], False))
    assert is_at(rack, 1, 1, 0)
    assert rack.pose.position[2] == 0
    assert rack.pose.yaw == pytest.approx(math.pi / 2)
    assert (robot.cargo, rack.carrier, sim.collision_count) == ([], None, 0)


def test_a_lifter_takes_what_stands_on_a_pallet_but_nothing_beside_it_or_on_the_next_floor():
    sim = Simulation()
    (robot,), (pallet,) = sim.spawn("rack_lifter", [at(0)]), sim.add_objects("pallet", [at(0)])
    places = [at(0.2, 0.2, 0.4), at(0.2, 0.2, 0.6), at(0, -0.62, 0.4), at(0, 0, 2.5)]
    totes = sim.add_objects("tote", places)
    do(sim, robot, PickAction(pallet), MoveAction([at(2)]), DropAction())
    moved = [np.subtract(tote.pose.position, place.position) for tote, place in zip(totes, places, strict=True)]
    np.testing.assert_allclose(moved, [[2, 0, 0]] * 2 + [[0, 0, 0]] * 2, atol=1e-9)
    assert (robot.cargo, sim.collision_count) == ([], 0)


def test_an_arm_moves_a_tote_from_a_table_to_the_floor_and_keeps_it_upright(backend):
    sim = Simulation(backend=backend)
    (arm,), (tote,) = sim.spawn("arm", [at(0)]), sim.add_objects("tote", [at(0.7, 0, 0.5)])
    sim.add_object("box", at(0.7, 0, 0.25), size=0.5)
    do(sim, arm, PickAction(tote))
    assert tote.pose.position[2] > 0.7
    assert arm.link_poses["tool"].position == pytest.approx(np.add(tote.pose.position, (0, 0, 0.21)), abs=1e-6)
    do(sim, arm, DropAction(at=(0, 0.7, 0)))
    assert is_at(tote, 0, 0.7, 0)
    assert tote.pose.orientation == pytest.approx(at(0, yaw=math.pi / 2).orientation, abs=1e-6)
    assert (arm.cargo, sim.collision_count) == ([], 0)


def test_an_arm_places_at_a_pose_only_if_it_can_give_the_item_that_orientation():
    sim, robot, tote = scene("arm")
    do(sim, robot, PickAction(tote))
    assert failure(sim, robot, drop := DropAction(at=at(0, 0.8, yaw=0.3))) == "OUT_OF_REACH"
    assert "Give a position" in drop.error_msg
    assert robot.cargo == [tote]
    do(sim, robot, DropAction(at=at(0, 0.8, yaw=math.pi / 2)))
    assert is_at(tote, 0, 0.8, 0)


def test_an_arm_picks_and_places_all_round_itself_without_a_collision():
    sim, random = Simulation(), np.random.default_rng(4)
    (arm,), (tote,) = sim.spawn("arm", [at(5, 5, yaw=1)]), sim.add_objects("tote", [at(5.6, 5)])
    for angle, away, z in random.uniform((-math.pi, 0.5, 0), (math.pi, 0.9, 0.6), (12, 3)):
        goal = 5 + away * math.cos(angle), 5 + away * math.sin(angle), z
        do(sim, arm, PickAction(tote), DropAction(at=goal))
        assert is_at(tote, *goal)
        assert np.abs(tote.pose.orientation[:2]).max() < 1e-6
    assert sim.collision_count == 0


def test_any_link_that_joints_move_can_be_the_hand():
    sim = Simulation()
    (crane,), (tote,) = sim.spawn(CRANE, [at(0)]), sim.add_objects("tote", [at(1)])
    do(sim, crane, PickAction(tote, link="hook"), JointAction({"hoist": 1.0}))
    assert is_at(tote, 1, 0, 1.5 - 0.21, within=1e-4)


def test_an_arm_of_pybullet_picks_and_places_without_touching_the_item():
    pytest.importorskip("pybullet_data")
    sim = Simulation(collision_response="report")
    (arm,) = sim.spawn("kuka_iiwa", [at(0)])
    box = sim.add_object("box", at(0.55, 0, 0.05), size=0.1, collision_mode="3d")
    do(sim, arm, PickAction(box, link="lbr_iiwa_link_7"), DropAction(at=(goal := at(0.3, 0.5, 0.05, yaw=-0.4))))
    assert is_at(box, *goal.position)
    assert (box.pose.yaw, sim.collision_count) == (pytest.approx(-0.4, abs=1e-6), 0)


def test_a_deck_stacks_items_and_gives_them_back_from_the_top(backend):
    sim, robot, first = scene("deck", backend)
    second, third = sim.add_objects("tote", [at(0, 0.8), at(0, -0.8)])
    do(sim, robot, PickAction(first), PickAction(second.name), PickAction(third), MoveAction([at(1)]))
    assert [tote.pose.position[2] for tote in (first, second, third)] == pytest.approx([0.3, 0.5, 0.7])
    do(sim, robot, DropAction(first, at(1, 0.8, yaw=1)), DropAction())
    assert first.pose == at(1, 0.8, yaw=1)
    assert is_at(second, 1, 0, 0.3)
    assert is_at(third, 1 + math.hypot(0.3, 0.225) + 0.25 + 0.1, 0, 0)
    assert (robot.cargo, sim.collision_count) == ([second], 0)


@pytest.mark.parametrize("kind", KINDS)
def test_a_pick_says_why_it_failed_and_changes_nothing(kind):
    sim, robot, item = scene(kind)
    far, upstairs, gone, fixed = sim.add_objects(KINDS[kind][1], [at(3), at(KINDS[kind][2], 0, 4), at(6), at(9)])
    (other,) = sim.spawn("omni_robot", [at(0, 3)])
    gone.remove()
    fixed.collision_mode = "static"
    codes = [failure(sim, robot, PickAction(each)) for each in (far, upstairs, gone, fixed, other, robot)]
    assert codes == ["OUT_OF_REACH", "OUT_OF_REACH", "REMOVED", "UNSUPPORTED", "UNSUPPORTED", "UNSUPPORTED"]
    assert [failure(sim, robot, drop) for drop in (DropAction(), DropAction(item))] == ["NOT_HOLDING"] * 2
    do(sim, other, PickAction(item, reach=4))
    assert failure(sim, robot, PickAction(item)) == "TAKEN"
    assert (robot.cargo, set(robot.joint_positions.values()) - {0.0}) == ([], set())


def test_a_lifter_cannot_lift_what_is_not_just_above_its_plate():
    sim, robot, rack = scene("lifter")
    for pose in (at(0, 0, 0.05), at(0, 0, -0.2), at(0.16)):
        rack.set_pose(pose)
        assert failure(sim, robot, PickAction(rack)) == "OUT_OF_REACH"


@pytest.mark.parametrize("kind", KINDS)
def test_a_drop_out_of_reach_keeps_the_cargo(kind):
    sim, robot, item = scene(kind)
    do(sim, robot, PickAction(item))
    assert [failure(sim, robot, DropAction(at=goal)) for goal in ((3, 0, 0), (0, 0, 5))] == ["OUT_OF_REACH"] * 2
    assert robot.cargo == [item]


def test_a_hand_holds_one_item():
    sim, robot, item = scene("arm")
    (other,) = sim.add_objects("tote", [at(0, 0.8)])
    do(sim, robot, PickAction(item), PickAction(item))
    assert failure(sim, robot, pick := PickAction(other)) == "UNSUPPORTED"
    assert "already holds 'item'" in pick.error_msg


@pytest.mark.parametrize("models", [("arm", "arm"), ("omni_robot", "omni_robot"), ("arm", "omni_robot")])
def test_of_two_robots_that_race_for_an_item_exactly_one_gets_it(models):
    sim = Simulation()
    robots = [sim.spawn(model, [at(x)])[0] for model, x in zip(models, (-0.8, 0.8), strict=True)]
    (tote,) = sim.add_objects("tote", [at(0)])
    picks = [robot.add_action(PickAction(tote)) for robot in robots]
    finish(sim, *picks)
    assert sorted(pick.error_code.name for pick in picks) == ["NONE", "TAKEN"]
    assert [robot.cargo for robot in robots] == [[] if pick.error_code else [tote] for pick in picks]


def test_the_second_arm_gets_the_item_if_the_first_gives_up():
    sim = Simulation()
    arms, (tote,) = sim.spawn("arm", [at(-0.8), at(0.8, yaw=math.pi)]), sim.add_objects("tote", [at(0)])
    first, second = (arm.add_action(PickAction(tote)) for arm in arms)
    sim.step()
    first.cancel()
    finish(sim, second)
    assert tote.carrier == arms[1]


def test_a_robot_comes_to_rest_before_it_picks(backend):
    sim, robot, tote = scene("deck", backend)
    tote.set_pose(at(2, 0.6))
    robot.set_velocity((1, 0, 0), timeout=None)
    sim.step(12)
    # Only where it stops, 0.5 m on, is the tote within reach.
    assert do(sim, robot, PickAction(tote, reach=1.05)) >= 10
    assert is_at(tote, 1.2, 0, 0.3)


@pytest.mark.parametrize("kind", ["lifter", "arm"])
def test_a_cancel_at_any_moment_stops_the_joints_and_the_work_can_be_taken_up_again(kind):
    start, robot, item = scene(kind)
    goal = (0, 0, 0) if kind == "lifter" else (0, 0.8, 0)
    robot.add_action(PickAction(item))
    robot.add_action(DropAction(at=goal))
    while robot.actions:
        sim = start.fork()
        copy = sim["robot"]
        copy.stop()
        joints, pose = copy.joint_positions, sim["item"].pose
        sim.step(2)
        assert (copy.joint_positions, sim["item"].pose) == (joints, pose)
        do(sim, copy, PickAction("item"), DropAction(at=goal))
        assert is_at(sim["item"], *goal)
        start.step(1 if kind == "lifter" else 4)


def test_a_rack_that_would_hit_the_ceiling_is_not_lifted_through_it(backend):
    sim, robot, rack = scene("lifter", backend, blocked_timeout=1)
    sim.add_object("box", at(0, 0, 1.88), size=(2, 2, 0.1), name="ceiling")
    assert failure(sim, robot, pick := PickAction(rack)) == "BLOCKED"
    assert "'ceiling'" in pick.error_msg
    assert 0 < rack.pose.position[2] < 0.03
    do(sim, robot, DropAction())
    assert (rack.pose.position[2], sim.collision_count) == (0, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stall_holds_a_pick_up_until_the_timeout(kind):
    sim, robot, item = scene(kind, blocked_timeout=2)
    robot.stalled = True
    assert failure(sim, robot, PickAction(item)) == "BLOCKED"
    assert (sim.tick, robot.cargo) == (20, [])
    pick = robot.add_action(PickAction(item))
    sim.step(10)
    robot.stalled = False
    finish(sim, pick)
    assert (pick.status, robot.cargo) == (ActionStatus.SUCCEEDED, [item])


@pytest.mark.parametrize("kind", ["lifter", "arm"])
def test_a_battery_that_runs_out_on_the_way_fails_the_pick(kind, backend):
    sim, robot, item = scene(kind, backend)
    robot.charge = 1e-5
    assert failure(sim, robot, PickAction(item)) == "BATTERY_EMPTY"
    assert 1 < sim.tick < 10


@pytest.mark.parametrize("kind", ["lifter", "arm"])
@pytest.mark.parametrize(
    ("upset", "code"),
    [
        (lambda robot, item: item.remove(), "REMOVED"),
        (lambda robot, item: item.set_pose(at(9)), "NOT_HOLDING"),
        (lambda robot, item: setattr(item, "collision_mode", "static"), "NOT_HOLDING"),
        (lambda robot, item: robot.remove(), "REMOVED"),
    ],
)
def test_a_pick_does_not_succeed_if_the_item_is_lost_on_the_way_up(kind, upset, code):
    sim, robot, item = scene(kind, collision_response="report")
    pick = robot.add_action(PickAction(item))
    while not robot.cargo:
        sim.step()
    upset(robot, item)
    finish(sim, pick)
    assert pick.error_code.name == code
    assert not item.exists or item.carrier is None
    assert_continues_from_every_tick(sim, 3)


def test_an_arm_follows_an_item_that_is_moved_before_it_gets_there():
    sim, robot, item = scene("arm")
    pick = robot.add_action(PickAction(item))
    sim.step(5)
    item.set_pose(at(0, 0.8))
    finish(sim, pick)
    assert robot.link_poses["tool"].position == pytest.approx(np.add(item.pose.position, (0, 0, 0.21)), abs=1e-6)


def test_the_rack_of_a_removed_lifter_is_set_down_for_another():
    sim, robot, rack = scene("lifter")
    do(sim, robot, PickAction(rack))
    robot.remove()
    assert (rack.carrier, rack.pose) == (None, at(0))
    do(sim, sim.spawn("rack_lifter", [at(2)])[0], MoveAction([at(0)]), PickAction(rack))


def test_cargo_goes_with_its_link_when_the_robot_or_its_joints_are_set():
    sim, robot, item = scene("arm")
    do(sim, robot, PickAction(item))
    height = item.pose.position[2]
    robot.set_joint_positions({"waist": math.pi / 2})
    assert is_at(item, 0, 0.8, height)
    robot.set_pose(at(5, yaw=math.pi / 2))
    assert is_at(item, 4.2, 0, height)
    assert robot.cargo == [item]


def test_an_item_that_a_workcell_takes_from_a_hand_no_longer_follows_that_link():
    sim, robot, item = scene("arm")
    ingestor = sim.site.add_ingestor("bin", at(0, 3))
    do(sim, robot, PickAction(item))
    assert ingestor.request("1", [robot])
    assert failure(sim, robot, PickAction(item)) == "TAKEN"
    # It goes back to where it lay, and from there onto the robot's top.
    sim.step(51)
    assert sim.site.add_dispenser("source", item.pose).request("2", [robot])
    pose = item.pose
    do(sim, robot, JointAction({"waist": 1}))
    assert (robot.cargo, item.pose) == ([item], pose)


def test_a_lifter_sets_a_rack_down_in_a_lift_and_takes_it_out_on_another_floor():
    sim, robot, rack = scene("lifter")
    lift = sim.site.add_lift("lift", at(0), {"low": 0, "high": 4}, door_width=None)
    do(sim, robot, PickAction(rack))
    lift.request("high", "test")
    sim.step(5)
    do(sim, robot, DropAction(), PickAction(rack))
    sim.step(60)
    do(sim, robot, DropAction())
    assert is_at(robot, 0, 0, 4)
    assert is_at(rack, 0, 0, 4)


def test_bad_requests_are_refused_by_name():
    sim, robot, item = scene("arm")
    for action, error, words in (
        (lambda: PickAction("itm"), UnknownNameError, "item"),
        (lambda: PickAction(item, link="tol"), UnknownNameError, "tool"),
        (lambda: PickAction(scene("arm")[2]), InvalidValueError, "another simulation"),
        (lambda: PickAction(3), InvalidValueError, "object or its name"),
        (lambda: PickAction(item, reach=-1), InvalidValueError, "reach"),
        (lambda: DropAction(at="item"), UnknownNameError, "conveyor"),
        (lambda: DropAction(at=(0, math.nan, 0)), InvalidValueError, "finite"),
    ):
        with pytest.raises(error, match=words):
            robot.add_action(action())
    assert (robot.actions, sim.tick) == ([], 0)


def test_removing_an_item_ends_the_queued_actions_that_name_it_and_no_others():
    _, robot, item = scene("deck")
    move, pick, drop = map(robot.add_action, (MoveAction([at(-1)]), PickAction(item), DropAction(item)))
    item.remove()
    assert (robot.actions, pick.error_code, drop.error_code) == ([move], ErrorCode.REMOVED, ErrorCode.REMOVED)


@pytest.mark.parametrize("kind", KINDS)
def test_a_snapshot_at_any_tick_of_a_pick_carry_and_drop_continues_exactly(kind, backend):
    sim, robot, item = scene(kind, backend, timestep=0.25 if backend == "native" else 0.5)
    goal = {"lifter": (-0.5, 0, 0), "arm": (-0.5, 0.8, 0), "deck": (-0.5, 0.8, 0)}[kind]
    actions = [robot.add_action(each) for each in (PickAction(item), MoveAction([at(-0.5)]), DropAction(at=goal))]
    rehearsal = sim.fork()
    assert_continues_from_every_tick(sim, finish(rehearsal, *rehearsal["robot"].actions))
    assert {action.status for action in actions} == {ActionStatus.SUCCEEDED}
    assert is_at(item, *goal)


def test_a_lifter_sets_down_only_at_the_height_and_heading_that_were_asked_for():
    sim, robot, rack = scene("lifter")
    home = rack.pose
    do(sim, robot, PickAction(rack))
    for goal in ((0, 0, 0.8), at(0, yaw=home.yaw + 1.5)):
        assert failure(sim, robot, DropAction(at=goal)) == "OUT_OF_REACH"
    assert robot.cargo == [rack]
    do(sim, robot, DropAction(at=home))
    assert is_at(rack, *home.position)


def test_a_lifter_that_picks_its_load_again_takes_what_was_put_on_it_since():
    sim, robot, rack = scene("lifter")
    do(sim, robot, PickAction(rack))
    (tote,) = sim.add_objects("tote", [at(0, 0, 1.86)])
    do(sim, robot, PickAction(rack), MoveAction([at(2)]), DropAction())
    assert is_at(tote, 2, 0, 1.8)
