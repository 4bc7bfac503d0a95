"""Spawning, handles, batch calls, and what happens to bad input."""

import numpy as np
import pytest
from scenes import ARM, at, events_of, go, robot, run, urdf

from pybullet_fleet_core import Agent, ErrorCode, FleetError, FleetWarning, MoveAction, Pose, SimObject, Simulation
from pybullet_fleet_core.errors import RemovedObjectError

NAN, INF = float("nan"), float("inf")


def test_names_are_given_or_counted_and_skip_those_in_use():
    sim, poses = Simulation(), [at(0, 0), at(1, 0)]
    spawned = events_of(sim, "spawned")
    sim.spawn("cube", poses, names=["cube_1", "my robot/1"])
    assert [agent.name for agent in sim.spawn("cube", poses)] == ["cube_0", "cube_2"]
    assert [event.names for event in spawned] == [("cube_1", "my robot/1"), ("cube_0", "cube_2")]
    assert ("cube_2" in sim, "cube_3" in sim, sim.spawn("cube", [])) == (True, False, [])


def test_a_grid_is_laid_out_from_its_origin():
    sim = Simulation()
    robots = sim.spawn_grid("cube", 5, 2.0, origin=at(10, 0, yaw=np.pi / 2), drive="differential")
    np.testing.assert_allclose(
        sim.group(robots).positions[:, :2], [(10, 0), (10, 2), (10, 4), (8, 0), (8, 2)], atol=1e-12
    )
    assert robots[4].pose.yaw == pytest.approx(np.pi / 2)


def test_a_model_that_is_in_the_simulation_can_be_spawned_by_its_name():
    sim = Simulation()
    robot(sim, "first", at(0, 0), ARM)
    copy = Simulation.from_snapshot(sim.snapshot())
    assert "elbow" in robot(copy, "second", at(5, 0), "arm").joint_positions


def test_a_robot_without_collision_shapes_is_warned_about():
    with pytest.warns(FleetWarning, match="'ghost' has no collision shapes"):
        robot(Simulation(), "a", at(0, 0), urdf(name="ghost"))


def test_objects_are_not_robots():
    sim = Simulation()
    crate, agent = sim.add_object("box", size=(1, 2, 3), color=(1, 0, 0, 1)), robot(sim, "a", at(5, 0))
    assert (type(sim["box_0"]), type(sim["a"]), sim.objects, sim.robots) == (SimObject, Agent, [crate, agent], [agent])
    assert [(shape.kind, shape.size, shape.color) for shape in crate.shapes] == [("box", (1, 2, 3), (1, 0, 0, 1))]


def test_a_group_reads_and_commands_in_its_own_order():
    sim = Simulation()
    sim.spawn("cube", np.zeros((3, 3)), names=["a", "b", "c"])
    group = sim.group(["c", sim["a"]])
    group.set_poses(np.array([[1, 0, 0, 0, 0, 3, 3], [0, 5, 0, 0, 0, 0, 1]]))
    assert (group.names, sim["c"].pose.yaw, sim["a"].pose) == (["c", "a"], pytest.approx(np.pi / 2), at(0, 5, 0))
    group.positions[:] = 99
    group.set_velocities([[1, 0, 0, 0], [0, 0, 0, -1]], timeout=None)
    sim.step(10)
    np.testing.assert_allclose(group.velocities, [[0, 1, 0, 0], [0, 0, 0, -1]], atol=1e-12)
    run(sim, *group.add_actions([MoveAction([at(2, 2)]), MoveAction([at(3, 3)])]))
    np.testing.assert_allclose(group.positions, [(2, 2, 0.1), (3, 3, 0.1)])


def test_a_handle_does_not_come_back_to_life_when_its_row_and_name_are_reused():
    sim = Simulation()
    old = robot(sim, "a", at(0, 0))
    go(old, at(9, 0))
    sim.step(9)
    old.remove()
    new = robot(sim, "a", at(1, 1))
    sim.step(9)
    assert (old.exists, old.name, old == new, new == sim["a"]) == (False, "a", False, True)
    assert (new.pose, new.actions, new.distance_driven) == (at(1, 1), [], 0)
    for use in (lambda: old.pose, old.remove, old.stop, lambda: go(old, at(0, 0)), lambda: sim.group([old])):
        with pytest.raises(RemovedObjectError, match="'a' has been removed"):
            use()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        *(({"timestep": value}, "timestep") for value in (0, -1, NAN, INF, "0.1", None, True)),
        ({"backend": "cuda"}, "backend.*'native', 'numpy', 'jax'"),
        ({"physics": "ode"}, "ode.*not available"),
        ({"collision_response": "bounce"}, "'stop', 'report'"),
        *(({"threads": value}, "threads") for value in (0, 1.5, 10**6)),
        ({"seed": -1}, "seed"),
        ({"collision_margin": -0.1}, "collision_margin"),
        ({"collision_frequency": 0}, "collision_frequency"),
        ({"blocked_timeout": NAN}, "blocked_timeout"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(FleetError, match=cause):
        Simulation(**settings)


TWO = [at(5, 0), at(6, 0)]
BAD_COMMANDS = {
    "taken": lambda sim: sim.spawn("cube", TWO, names=["new", "a"]),
    "twice": lambda sim: sim.spawn("cube", TWO, names=["new", "new"]),
    "names must have 2": lambda sim: sim.spawn("cube", TWO, names=["new"]),
    "names must be a list": lambda sim: sim.spawn("cube", TWO, names="xy"),
    "not blank": lambda sim: sim.spawn("cube", TWO, names=["new", ""]),
    "printable": lambda sim: sim.spawn("cube", TWO, names=["new", "\ud800"]),
    "cubes": lambda sim: sim.spawn("cubes", TWO),
    "model must be": lambda sim: sim.spawn(None, TWO),
    "drive must be": lambda sim: sim.spawn("cube", TWO, drive="tracks"),
    "max_speed": lambda sim: sim.spawn("cube", TWO, max_speed=NAN),
    "max_accel": lambda sim: sim.spawn("cube", TWO, max_accel=0),
    "collision_mode": lambda sim: sim.spawn("cube", TWO, collision_mode="static"),
    "poses must be a list": lambda sim: sim.spawn("cube", at(0, 0)),
    r"poses\[1\] must be a Pose": lambda sim: sim.spawn("cube", [at(0, 0), (1, 2, 3)]),
    r"poses\[1, 2\] is inf": lambda sim: sim.spawn("cube", np.array([[0, 0, 0], [0, 0, INF]])),
    "from the origin": lambda sim: sim.spawn("cube", [at(1e300, 0)]),
    "spacing": lambda sim: sim.spawn_grid("cube", 4, 0),
    "count": lambda sim: sim.spawn_grid("cube", -1),
    "shape must be": lambda sim: sim.add_object("cone"),
    "size": lambda sim: sim.add_object("box", size=(1, 0, 1)),
    "No sphere": lambda sim: sim.add_object("sphere", size=(1, 2, 1)),
    "color": lambda sim: sim.add_object("box", color=(255, 0, 0, 1)),
    "absent.obj": lambda sim: sim.add_object("absent.obj"),
    "absent.world": lambda sim: SimObject.from_sdf("absent.world", sim),
    "must be a Simulation": lambda sim: SimObject.from_sdf(sim, "absent.world"),
    "no object called 'A'. Known: a, b": lambda sim: sim["A"],
    "'a' is given twice": lambda sim: sim.group(["a", "a"]),
    "another simulation": lambda sim: sim.group(Simulation().spawn("cube", TWO)),
    "quaternion of zero": lambda sim: sim.group().set_poses(np.array([[0, 0, 0, 0, 0, 0, 1], [0] * 7])),
    "must have 2 items": lambda sim: sim.group().set_poses([at(0, 0)]),
    r"velocities\[1, 3\] is nan": lambda sim: sim.group().set_velocities([[1, 0, 0, 0], [0, 0, 0, NAN]]),
    "'b' cannot move sideways": lambda sim: sim.group().set_velocities([[0, 1, 0, 0]] * 2),
    "timeout": lambda sim: sim["a"].set_velocity((1, 0, 0), timeout=0),
    "linear must have shape": lambda sim: sim["a"].set_velocity(1.0),
    "'crate' is not a robot": lambda sim: sim.group(["a", "crate"]).stop(),
    "'b' is a ground robot": lambda sim: sim.group().add_actions(
        [MoveAction([at(0, 0, 9)]) for _ in "ab"], preempt=True
    ),
    "Expected an action": lambda sim: sim.group().add_actions([MoveAction(TWO), TWO], preempt=True),
    "at least one pose": lambda sim: MoveAction([]),
    "path must be a list": lambda sim: MoveAction(at(0, 0)),
    "count must be": lambda sim: sim.step(1.5),
    "kind must be": lambda sim: sim.on_event("crash", print),
    "must be callable": lambda sim: sim.on_step(None),
    "'crate' is static": lambda sim: sim["crate"].set_joint_targets({}),
}


@pytest.mark.parametrize("cause", BAD_COMMANDS)
def test_a_bad_command_names_its_cause_and_changes_nothing(cause):
    sim = Simulation()
    go(robot(sim, "a", at(0, 0)), at(9, 0))
    robot(sim, "b", at(0, 1), drive="differential")
    sim.add_object("box", at(0, 5), name="crate")
    sim.step(3)
    before = sim.state_hash()
    with pytest.raises(FleetError, match=cause) as refusal:
        BAD_COMMANDS[cause](sim)
    assert refusal.value.code is not ErrorCode.NONE
    assert sim.state_hash() == before


def test_an_unknown_name_in_a_large_fleet_gets_the_closest_few():
    sim = Simulation()
    sim.spawn_grid("cube", 500)
    with pytest.raises(FleetError, match="Closest of 500: cube_417,"):
        sim["cub_417"]


def test_a_world_with_a_taken_name_adds_nothing():
    sim = Simulation()
    sim.add_object("box", Pose(), name=SimObject.from_sdf("warehouse", Simulation())[-1].name)
    before = sim.state_hash()
    with pytest.raises(FleetError, match="taken"):
        SimObject.from_sdf("warehouse", sim)
    assert sim.state_hash() == before


def test_objects_are_added_from_a_model_in_one_batch_or_not_at_all():
    sim = Simulation()
    racks = sim.add_objects("rack", np.array([[0, 0, 0], [2, 0, 0]]))
    assert [(rack.name, rack.mass, rack.collision_mode) for rack in racks] == [
        ("rack_0", 150, "3d"),
        ("rack_1", 150, "3d"),
    ]
    # Not even a robot's model makes a robot.
    sim.add_objects("rack_lifter", [Pose.from_xyz(4, 0)], collision_mode="static")
    with pytest.raises(FleetError, match="rack_1"):
        sim.add_objects("tote", [Pose(), Pose()], names=["new", "rack_1"])
    assert (sim.robots, len(sim.objects)) == ([], 3)


def test_an_object_weighs_what_its_links_do_until_that_is_set():
    link = "<link name='{}'><inertial><mass>{}</mass></inertial></link>".format
    sdf = f"<sdf version='1.9'><model name='m'>{link('a', 2)}<model name='in'>{link('b', '5e-1')}</model></model></sdf>"
    sim = Simulation()
    (thing,) = sim.add_objects(sdf, [Pose()], collision_mode="disabled")
    assert (thing.mass, sim.add_object("box").mass) == (2.5, 0)
    thing.mass = 7
    with pytest.raises(FleetError, match="mass"):
        thing.mass = -1
    assert sim.fork()[thing.name].mass == 7
    with pytest.warns(FleetWarning, match="mass"):
        assert sim.add_objects(sdf.replace("5e-1", "heavy"), [Pose()], collision_mode="disabled")[0].mass == 2
