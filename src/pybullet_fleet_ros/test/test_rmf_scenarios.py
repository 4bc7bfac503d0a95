"""Whole jobs in Open-RMF's demo worlds, given by a client that behaves as Open-RMF does, repeats included.

The client fails a test whenever a robot looks finished anywhere but at its goal pose.
"""

from contextlib import contextmanager

import pytest
from rmf_client.audit import changes, check_requests_die_down, check_states_are_bounded, touched
from rmf_client.link import seconds
from rmf_client.site import Rmf
from rmf_client.tasks import in_turn, until
from rmf_dispenser_msgs.msg import DispenserResult
from rmf_door_msgs.msg import DoorMode
from rmf_fleet_msgs.msg import RobotMode
from rmf_lift_msgs.msg import LiftState
from ros_support import ok, positions, shared

from pybullet_fleet_core import Simulation
from pybullet_fleet_msgs.msg import FleetPoses
from pybullet_fleet_ros.harness.running import running_node

pytestmark = pytest.mark.parametrize("factor", [50, pytest.param(10, marks=pytest.mark.long)])

LIFT = "Lift2"
CABIN, LANDING = (16.98, -24.22), (17.0, -21.8)
"""Roughly where the lift's waypoint and the one before its doors are, on every level."""
ELEVATIONS = {"L1": 0.0, "L2": 8.0, "L3": 16.0}


@contextmanager
def simulator(site, **parameters):
    """A client of a node that runs one of the worlds."""
    folder = shared(f"rmf/worlds/{site}")
    parameters.update(world=folder / f"{site}.world", resource_paths=[shared("rmf/models"), folder / "models"])
    with running_node(**parameters) as client:
        yield client
        assert "Traceback" not in client.server.output


@contextmanager
def open_rmf(client, site):
    """Open-RMF for the site. On leaving, checks what must hold after any job."""
    with Rmf(client, shared(f"rmf/worlds/{site}")) as rmf:
        yield rmf
        check_requests_die_down(rmf)
        check_states_are_bounded(rmf)
        assert not touched(rmf)


def look_inside(client, folder):
    """A copy of the node's simulation, for what no topic of Open-RMF shows."""
    ok(client.call("fleet/save_snapshot", name="probe"))
    return Simulation.from_snapshot((folder / "probe.snapshot").read_bytes())


def states_of(rmf, robot):
    return [state for state in rmf.link.heard["/robot_state"] if state.name == robot.name]


def on(robot, level, spot):
    return robot.graph.nearest(level, *spot)


def landing(robot, level):
    place = on(robot, level, LANDING)
    return pytest.approx((place.x, place.y, ELEVATIONS[level]), abs=0.02)


def test_a_robot_delivers_from_dispenser_to_ingestor_through_a_door_twice(factor, tmp_path):
    with (
        simulator("office", real_time_factor=factor, snapshot_dir=tmp_path) as client,
        open_rmf(client, "office") as rmf,
    ):
        robot = rmf.robots["tinyRobot1"]
        (shelf,) = [[item["pose"][axis] for axis in "xyz"] for item in rmf.facts["non_static_items"]]
        for task_id in ("delivery-1", "delivery-2"):
            rmf.run(robot.go_to("pantry"))
            assert list(look_inside(client, tmp_path)["Coke"].pose.position) == pytest.approx(shelf, abs=1e-3)
            # Each twice, as when the adapter's timer fires while the result is on its way.
            for _ in range(2):
                rmf.run(rmf.dispensers.serve("coke_dispenser", "tinyRobot", task_id))

            rmf.run(robot.go_to("hardware_2"))
            coke, there = look_inside(client, tmp_path)["Coke"], robot.graph.named("hardware_2")
            assert coke.carrier.name == robot.name
            assert there.distance(*coke.pose.position[:2]) < 0.05
            for _ in range(2):
                rmf.run(rmf.ingestors.serve("coke_ingestor", "tinyRobot", task_id))
            assert look_inside(client, tmp_path)[robot.name].cargo == []

    heard = rmf.link.heard
    for topic in ("/dispenser_results", "/ingestor_results"):
        served = [result.request_guid for result in heard[topic] if result.status == DispenserResult.ACKNOWLEDGED]
        assert served == ["delivery-1", "delivery-2"]
    modes = {door: [] for door in rmf.doors.states}
    for state in heard["door_states"]:
        modes[state.door_name].append(state.current_mode.value)
    assert changes(modes.pop("hardware_door")).count(DoorMode.MODE_OPEN) == 3
    assert {mode for others in modes.values() for mode in others} == {DoorMode.MODE_CLOSED}


def test_a_robot_rides_to_the_third_level_and_back_and_another_waits_for_the_lift(factor):
    with simulator("hotel", real_time_factor=factor) as client, open_rmf(client, "hotel") as rmf:
        first, second = rmf.robots["tinyBot_1"], rmf.robots["deliveryBot_1"]
        # They share the lanes to the lift, so one goes ahead and stands aside.
        ahead = until(lambda: second.state.location.y > -29)
        rmf.run(second.go_to(on(second, "L1", (19.85, -21.8))), in_turn(ahead, first.go_to(on(first, "L1", CABIN))))
        rmf.run(second.go_to(on(second, "L1", LANDING)))

        rmf.start(second.go_to(on(second, "L2", LANDING)))
        rmf.run(first.go_to(on(first, "L3", LANDING)))
        assert positions(client)[first.name] == landing(first, "L3")
        rmf.run(until(lambda: rmf.lifts.states[LIFT].session_id == second.session))
        rmf.run(first.go_to(on(first, "L1", LANDING)))
        rmf.finish()

        ends = positions(client)
        assert ends[first.name] == landing(first, "L1")
        assert ends[second.name] == landing(second, "L2")

    lift = [state for state in rmf.link.heard["lift_states"] if state.lift_name == LIFT]
    stops = changes(
        (state.session_id, state.current_floor) for state in lift if state.door_state == LiftState.DOOR_OPEN
    )
    assert [stop for stop in stops if stop[0]] == [
        *[(first.session, "L1"), (first.session, "L3")],
        *[(second.session, "L1"), (second.session, "L2")],
        *[(first.session, "L3"), (first.session, "L1")],
    ]
    # Passing a level may or may not show it.
    levels = changes(state.location.level_name for state in states_of(rmf, first) if state.location.level_name != "L2")
    assert levels == ["L1", "L3", "L1"]
    assert changes(state.location.level_name for state in states_of(rmf, second)) == ["L1", "L2"]


def test_a_robot_with_a_flat_battery_drives_to_its_charger_and_charges_at_the_rated_current(factor):
    with simulator("office", real_time_factor=factor) as client, open_rmf(client, "office") as rmf:
        robot = rmf.robots["tinyRobot1"]
        rmf.run(robot.go_to("patrol_A1"))
        ok(client.call("fleet/set_battery_charge", name=robot.name, charge=0.0))
        rmf.run(until(lambda: robot.state.battery_percent == 0))
        rmf.wait(5)
        assert (robot.state.battery_percent, robot.state.mode.mode) == (0, RobotMode.MODE_IDLE)

        rmf.run(robot.go_to("tinyRobot1_charger"))
        assert robot.state.mode.mode == RobotMode.MODE_CHARGING
        rmf.run(until(lambda: robot.state.battery_percent >= 3))

    (model,) = [each["slotcar"] for each in rmf.facts["robots"] if each["name"] == robot.name]
    seconds_per_percent = 36 * model["nominal_capacity"] / model["charging_current"]
    states = [(seconds(state.location.t), state.battery_percent) for state in states_of(rmf, robot)]

    def reached(percent):
        """The stamps between which the battery reached this level. They are further apart if states were lost."""
        flat = [(stamp, level) for stamp, level in states if level < 50]
        return max(stamp for stamp, level in flat if level < percent), min(
            stamp for stamp, level in flat if level >= percent
        )

    (before_two, at_two), (before_three, at_three) = reached(2), reached(3)
    assert before_three - at_two <= seconds_per_percent <= at_three - before_two


def catch_in_mid_ride(client, factor):
    """Board the lift, save the snapshot "ride" between L1 and L3, and leave the node paused."""
    with Rmf(client, shared("rmf/worlds/hotel")) as rmf:
        robot, heights = rmf.robots["tinyBot_1"], [0.0]
        rmf.run(robot.go_to(on(robot, "L1", CABIN)))
        # At full speed the ride would be over before a busy machine could pause it.
        assert client.set_parameter("real_time_factor", 3).successful
        rmf.link.subscribe(FleetPoses, "fleet/poses", lambda poses: heights.append(height(poses)), depth=1)
        rmf.start(robot.call_lift(LIFT, "L3"))
        rmf.run(until(lambda: heights[-1] > 0.2))
        client.call("fleet/pause")
        ok(client.call("fleet/save_snapshot", name="ride"))
        assert client.set_parameter("real_time_factor", factor).successful


def height(poses):
    return poses.poses[poses.names.index("tinyBot_1")].position.z


def resume_ride(client):
    """Let the ride go on with nobody to repeat its request. Returns where it began and how long it took."""
    heard = {kind: [] for kind in (FleetPoses, LiftState)}
    readers = [
        client.node.create_subscription(kind, topic, heard[kind].append, 1000)
        for kind, topic in ((FleetPoses, "fleet/poses"), (LiftState, "lift_states"))
    ]
    start = client.wait_for(lambda: heard[FleetPoses])[0]
    client.wait_for(lambda: heard[LiftState])
    client.call("fleet/resume")

    def opened():
        return [
            state for state in heard[LiftState] if (state.lift_name, state.door_state) == (LIFT, LiftState.DOOR_OPEN)
        ]

    arrival = client.wait_for(opened)[0]
    client.wait_for(lambda: seconds(heard[FleetPoses][-1].header.stamp) >= seconds(arrival.lift_time))
    for reader in readers:
        client.node.destroy_subscription(reader)
    assert (arrival.current_floor, arrival.session_id) == ("L3", "tinyRobot/tinyBot_1")
    heights = [height(poses) for poses in heard[FleetPoses]]
    assert heights == sorted(heights)
    assert heights[-1] == pytest.approx(ELEVATIONS["L3"], abs=2e-3)
    return heights[0], seconds(arrival.lift_time) - seconds(start.header.stamp)


def leave_the_lift(client):
    with open_rmf(client, "hotel") as rmf:
        robot = rmf.robots["tinyBot_1"]
        rmf.run(robot.call_lift(LIFT, "L3"))
        rmf.run(robot.go_to(on(robot, "L3", LANDING)))
        assert positions(client)[robot.name] == landing(robot, "L3")


def test_a_snapshot_taken_in_a_moving_lift_resumes_in_the_same_node_and_in_a_fresh_one(factor, tmp_path):
    def load_and_resume(client):
        client.call("fleet/pause")
        ok(client.call("fleet/load_snapshot", name="ride"))
        ride = resume_ride(client)
        leave_the_lift(client)
        return ride

    with simulator("hotel", real_time_factor=factor, snapshot_dir=tmp_path) as client:
        catch_in_mid_ride(client, factor)
        original = resume_ride(client)
        assert ELEVATIONS["L1"] < original[0] < ELEVATIONS["L3"] - 0.1
        leave_the_lift(client)
        assert load_and_resume(client) == pytest.approx(original, abs=1e-6)
    with simulator("hotel", real_time_factor=factor, snapshot_dir=tmp_path, start_paused=True) as client:
        assert load_and_resume(client) == pytest.approx(original, abs=1e-6)
