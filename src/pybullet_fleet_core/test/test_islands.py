"""Islands: what is found to belong together, what sleeps, and what wakes it."""

import math

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pybullet_fleet_core import MoveAction, PickAction, Pose, Simulation
from pybullet_fleet_core._backends.dynamics import crew, serving
from pybullet_fleet_core._backends.dynamics.balance import share_out
from pybullet_fleet_core._backends.dynamics.boxes import overlaps, shadowed
from pybullet_fleet_core._backends.dynamics.envelopes import Envelopes
from pybullet_fleet_core._backends.dynamics.islands import components
from pybullet_fleet_core._backends.parts import pose_model

pytest.importorskip("pybullet")


def crate(sim, x=0.0, y=0.0, z=0.1, **options):
    return sim.add_object("box", Pose.from_xyz(x, y, z), size=0.2, dynamic=True, **options)


def solves(sim):
    """Whether the engine has any work in the next step."""
    sim.profile(reset=True)
    sim.step()
    return "physics/solve" in sim.profile().details


def settled(sim):
    for _ in range(30):
        if not solves(sim):
            sim.step(2)
            return sim
    pytest.fail("It never sleeps.")


@pytest.fixture
def sim():
    return Simulation(physics="pybullet", collision_response="report")


@pytest.fixture
def table(sim):
    """With a crate that sleeps on it."""
    table = sim.add_object("box", Pose.from_xyz(0, 0, 0.5), size=1.0)
    crate(sim, z=1.1, name="crate", mass=2.0)
    settled(sim)
    return table


def test_a_resting_body_sleeps_with_its_contacts_and_no_velocity(sim, table):
    before = sim["crate"].pose
    assert not solves(sim)
    (contact,) = sim.physics.contacts
    assert (contact.first, contact.second, contact.support) == ("crate", table.name, True)
    assert contact.force == pytest.approx(2 * 9.81, rel=0.01)
    assert sim["crate"].pose == before
    assert not sim.group(["crate"]).velocities.any()


def test_a_parked_robot_sleeps_and_still_obeys(sim):
    (robot,) = sim.spawn("physics_manipulator", [Pose()], dynamic=True)
    settled(sim)
    robot.set_joint_targets({"elbow": 0.3})
    sim.step(5)
    assert robot.joint_positions["elbow"] == pytest.approx(0.3, abs=0.02)
    settled(sim)
    robot.set_velocity((0.3, 0, 0), 0)
    sim.step(4)
    assert robot.pose.position[0] > 0.03


LOSSES = {
    "removed": lambda sim, table: table.remove(),
    "teleported": lambda sim, table: table.set_pose(Pose.from_xyz(9, 0, 0.5)),
    "made a ghost": lambda sim, table: setattr(table, "collision_mode", "disabled"),
    "left": lambda sim, table: sim["crate"].set_pose(Pose.from_xyz(5, 0, 1.1)),
}


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_sleeping_body_falls_at_once_when_its_support_is(sim, table, loss, copied):
    LOSSES[loss](sim, table)
    sim = Simulation.from_snapshot(sim.snapshot()) if copied else sim
    sim.step(2)
    assert sim["crate"].pose.position[2] == pytest.approx(1.1 - 9.81 * 0.2**2 / 2, abs=0.01)


def test_a_stack_falls_when_its_foot_is_taken_away(sim):
    foot, _, top = (crate(sim, z=z) for z in (0.1, 0.3, 0.5))
    settled(sim)
    foot.remove()
    sim.step(5)
    assert top.pose.position[2] == pytest.approx(0.3, abs=0.01)


def test_a_sleeping_body_feels_new_mass_gravity_friction_and_ground(sim):
    box = crate(sim, mass=1.0)
    settled(sim)
    box.mass = 3.0
    sim.step()
    assert sim.physics.contacts[0].force == pytest.approx(3 * 9.81, rel=0.01)
    settled(sim).physics.use_profile(gravity=(2.0, 0.0, -5.0))
    sim.step()
    assert sim.physics.contacts[0].force == pytest.approx(3 * 5, rel=0.01)
    settled(sim)
    box.friction = 0.2
    sim.step(5)
    assert box.pose.position[0] == pytest.approx((2 - 0.2 * 5) * 0.5**2 / 2, rel=0.05)
    box.friction = 1.0
    settled(sim).physics.ground = -1.0
    sim.step(2)
    assert box.pose.position[2] < 0.01


def test_a_sleeping_body_slides_when_its_support_turns_slippery(sim, table):
    sim.physics.use_profile(gravity=(2.0, 0.0, -9.81))
    settled(sim)
    table.friction = 0.0
    sim.step(3)
    assert sim["crate"].pose.position[0] == pytest.approx(2 * 0.3**2 / 2, rel=0.05)


def test_a_slow_body_does_not_fall_asleep_on_its_way(sim):
    sim.physics.ground = None
    sim.physics.use_profile(gravity=(0.005, 0.0, 0.0))
    box = crate(sim)
    sim.step(20)
    assert box.pose.position[0] == pytest.approx(0.005 * 2**2 / 2, rel=0.01)


def test_a_snapshot_of_a_sleeping_scene_sleeps_on_to_the_same_hash(sim, table):
    copy = Simulation.from_snapshot(sim.snapshot())
    assert [solves(each) for each in (sim, copy) for _ in range(3)] == [False] * 6
    assert copy.state_hash() == sim.state_hash()


def test_a_fast_pusher_knocks_a_sleeping_row_together_within_one_step(sim):
    (pusher,) = sim.spawn("cube", [Pose.from_xyz(-3, 0, 0.1)], drive="omni", max_speed=30, max_accel=3000)
    # Each is an island of its own, with 0.3 m to the next.
    boxes = sim.group([crate(sim, x) for x in (0.0, 0.5, 1.0)])
    settled(sim)
    pusher.set_velocity((15, 0, 0), 0, timeout=None)
    while pusher.pose.position[0] < 1:
        sim.step()
    ahead = np.diff([pusher.pose.position[0], *boxes.positions[:, 0]])
    assert (ahead > 0.1).all(), ahead


def test_a_falling_body_hits_one_that_sleeps_far_below(sim):
    sim.physics.ground = None
    sim.add_object("box", Pose.from_xyz(0, 0, -0.5), size=1.0)
    low, high = crate(sim), crate(sim, z=6)
    sim.step(20)
    assert [low.pose.position[2], high.pose.position[2]] == pytest.approx([0.1, 0.3], abs=0.01)


def test_a_swinging_arm_wakes_what_it_reaches(sim):
    (arm,) = sim.spawn("arm", [Pose()])
    arm.set_joint_positions({"shoulder": math.pi / 2})
    post = sim.add_object("box", Pose.from_xyz(0, 1.0, 0.4), size=(0.3, 0.3, 0.8), dynamic=True)
    settled(sim)
    arm.set_joint_targets({"waist": 2.0})
    sim.step(14)
    assert post.pose.position[0] < -0.1


def test_a_robot_that_is_teleported_past_a_body_does_not_touch_it(sim):
    box, (robot,) = crate(sim), sim.spawn("cube", [Pose.from_xyz(-2, 0, 0.1)], drive="omni")
    before = settled(sim) and box.pose
    robot.set_pose(Pose.from_xyz(2, 0, 0.1))
    assert not solves(sim)
    assert box.pose == before


def test_an_item_that_changes_hands_does_not_strike_what_lies_in_between(sim):
    box, (robot,) = crate(sim, 0.5), sim.spawn("cube", [Pose.from_xyz(0, 0, 0.1)], drive="omni")
    item = sim.add_object("box", Pose.from_xyz(0.9, 0, 0.1), size=0.1, collision_mode="3d")
    before = settled(sim) and box.pose
    pick = robot.add_action(PickAction(item.name))
    sim.step(3)
    assert pick.status.name == "SUCCEEDED"
    assert item.pose.position[0] < 0.1
    assert box.pose.position == pytest.approx(before.position, abs=1e-4)


def test_a_window_gets_the_whole_scene_and_changes_no_outcome(sim, table, monkeypatch):
    # A display is all that the test goes without.
    monkeypatch.setattr(crew, "new_world", lambda window=False: serving.new_world())
    sim.add_object("box", Pose.from_xyz(50, 0, 0.5), size=1.0)
    ball, before = sim.add_object("sphere", Pose.from_xyz(9, 0, 5), size=0.2, dynamic=True), sim["crate"].pose
    sim.physics.use_profile(island_threads=2)
    sim.physics.show_window()
    sim.step(2)
    assert sim["crate"].pose == before
    assert [contact.first for contact in sim.physics.contacts] == ["crate"]
    assert ball.pose.position[2] == pytest.approx(5 - 9.81 * 0.2**2 / 2, abs=0.01)
    shown = {
        each.row for colliders in sim._engine.dynamics._crew._world._contents._colliders.values() for each in colliders
    }
    assert shown == {-1, 0, 1, 2, 3}


def test_a_fleet_that_drives_far_away_wakes_nothing(sim):
    crate(sim, -10, -10)
    fleet = sim.group(sim.spawn_grid("cube", 400, spacing=1.0))
    fleet.add_actions(MoveAction([Pose(start + np.array([50, 0, 0]))]) for start in fleet.positions)
    assert not solves(settled(sim))
    assert fleet.velocities[:, 0].all()


def test_the_profile_times_each_stage_of_the_physics(sim):
    crate(sim, z=1)
    sim.step(2)
    profile = sim.profile()
    parts = {name: seconds for name, seconds in profile.details.items() if name.startswith("physics/")}
    assert {"physics/islands", "physics/solve", "physics/contacts"} <= parts.keys()
    assert 0 < sum(parts.values()) <= profile.seconds["physics"]
    assert all(name in str(profile) for name in (*parts, "worker 0/solve"))
    assert Simulation().profile().details == {}


@pytest.mark.parametrize("model", ["arm", "mobile_manipulator", "rack_lifter", "physics_robot"])
def test_no_joint_positions_take_a_model_out_of_its_envelope(sim, model):
    (robot,) = sim.spawn(model, [Pose()])
    state, random = sim._engine.state, np.random.default_rng(0)
    description = state.model_of(robot._row)
    limits = np.clip([(joint.lower, joint.upper) for joint in description.movable_joints], -4, 4)
    parts = pose_model(description, False, random.uniform(*limits.T, (200, len(limits))))
    assert np.abs(parts.bounds()).max() <= Envelopes(state).farthest[0]


@pytest.mark.parametrize("count", [0, 5, 300])
def test_the_search_finds_the_pairs_that_testing_all_does(count):
    random = np.random.default_rng(count)
    # Whole numbers, so that many boxes just touch or start together.
    lows = random.integers(0, 20, (2, count + 1, 3))
    first, second = np.concatenate([lows, lows + random.integers(0, 4, lows.shape)], axis=2).astype(float)
    meet = (first[:, None, :3] <= second[:, 3:]) & (second[:, :3] <= first[:, None, 3:])
    assert sorted(zip(*overlaps(first, second), strict=True)) == list(zip(*meet.all(axis=2).nonzero(), strict=True))
    np.testing.assert_array_equal(shadowed(first, 1, second[:, 1], second[:, 4]), meet[..., 1].any(axis=0))


@pytest.mark.parametrize("edges", [0, 100, 200, 600])
def test_islands_are_the_components_that_scipy_finds(edges):
    a, b = np.random.default_rng(edges).integers(300, size=(2, edges))
    ours = components(300, np.concatenate([a, b]), np.concatenate([b, a]))
    theirs = connected_components(coo_array((np.ones(edges), (a, b)), shape=(300, 300)), directed=False)[1]
    np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@pytest.mark.parametrize("workers", [2, 3, 8])
def test_workers_get_whole_islands_and_like_loads_and_keep_them(workers):
    random = np.random.default_rng(workers)
    label, cost = random.integers(150, size=200), random.integers(1, 9, size=200)
    for home in (np.full(200, -1), np.zeros(200, dtype=int), random.integers(12, size=200)):
        chosen = share_out(label, cost, home, workers)
        assert all(len(set(chosen[label == island])) == 1 for island in label)
        load = np.bincount(chosen, cost, workers)
        assert load.min() >= 0.9 * load.max()
        np.testing.assert_array_equal(share_out(label, cost, chosen, workers), chosen)
