"""Each of Open-RMF's topics and its rules, in a small world that one node serves for all tests."""

import math
from itertools import pairwise

import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist, Vector3
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rmf_building_map_msgs.msg import BuildingMap
from rmf_dispenser_msgs.msg import DispenserRequest, DispenserResult, DispenserState
from rmf_door_msgs.msg import DoorMode, DoorRequest, DoorState
from rmf_fleet_msgs.msg import FleetState, Location, ModeRequest, PauseRequest, RobotMode, RobotState
from rmf_ingestor_msgs.msg import IngestorRequest, IngestorResult, IngestorState
from rmf_lift_msgs.msg import LiftRequest, LiftState
from rmf_support import REPORTS, REQUESTS, building_map, path, running_site, seconds
from ros_support import at, first, ok, state, xyz
from tf2_msgs.msg import TFMessage

from pybullet_fleet_msgs.msg import ErrorCode
from pybullet_fleet_msgs.srv import SetCharge, SetFault
from pybullet_fleet_ros import qos

STEP = 0.05
OPEN, MOVING, CLOSED = DoorMode.MODE_OPEN, DoorMode.MODE_MOVING, DoorMode.MODE_CLOSED
ACKNOWLEDGED, SUCCESS, FAILED = DispenserResult.ACKNOWLEDGED, DispenserResult.SUCCESS, DispenserResult.FAILED
PERIODIC = [
    (RobotState, "ant", 0.5),
    (RobotState, "bee", 0.5),
    (RobotState, "cart", 0.25),
    (DoorState, "front", 1),
    (DoorState, "back", 1),
    (LiftState, "lift", 1),
    (DispenserState, "tap", 2),
    (IngestorState, "bin", 2),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def site(folder):
    with running_site(folder) as wire:
        wire.send(building_map())
        for kind, name, _ in PERIODIC:
            wire.first(kind, name)
        yield wire


@pytest.fixture
def rmf(site):
    """The site, paused at its start. `rmf.start` is the time, and nothing older has been heard."""
    site.answer = lambda message: None
    site.pause()
    site.settle()
    ok(site.client.call("fleet/load_snapshot", name="start"))
    site.start = site.pause()
    site.forget_before(site.start)
    return site


def finished(task_id):
    """The fleet manager's test."""
    done = (RobotMode.MODE_IDLE, RobotMode.MODE_CHARGING)
    return lambda state: state.task_id == task_id and not state.path and state.mode.mode in done


def in_mode(mode):
    return lambda state: state.mode.mode == mode


def place(state):
    return state.location.x, state.location.y, state.location.yaw


def door(name, mode):
    return DoorRequest(door_name=name, requested_mode=DoorMode(value=mode))


def door_is(mode):
    return lambda state: state.current_mode.value == mode


def lift(floor, session="fleet/ant", kind=LiftRequest.REQUEST_AGV_MODE, doors=LiftRequest.DOOR_OPEN, name="lift"):
    return LiftRequest(lift_name=name, destination_floor=floor, session_id=session, request_type=kind, door_state=doors)


def arrived(floor):
    return lambda state: (state.current_floor, state.door_state) == (floor, LiftState.DOOR_OPEN)


def fault(rmf, service, name, active=True):
    return rmf.call(SetFault, f"fleet/{service}", name=name, active=active)


# All topics


@pytest.mark.parametrize(("kind", "name", "period"), [each for each in PERIODIC if each[1] != "cart"])
def test_states_come_at_their_period_in_simulation_time(rmf, kind, name, period):
    stamps = [seconds(each) for each in rmf.during(kind, name, rmf.resume(), 3 * period)]
    assert [later - earlier for earlier, later in pairwise(stamps)] == pytest.approx([period] * 2)


def test_the_states_of_one_topic_are_spread_over_the_period(rmf):
    start = rmf.resume()
    for kind, names in [(RobotState, ("ant", "bee")), (DoorState, ("front", "back"))]:
        one, other = ({seconds(each) for each in rmf.during(kind, name, start, 2)} for name in names)
        assert not one & other


def test_states_go_on_during_a_pause_with_the_stamp_of_the_clock(rmf):
    rmf.wait_for(lambda: all(len(rmf.heard(kind, name)) > (period < 2) for kind, name, period in PERIODIC))
    assert {seconds(each) for kind, name, _ in PERIODIC for each in rmf.heard(kind, name)} == {rmf.start}


def test_every_endpoint_is_reliable_and_only_the_map_is_latched(site):
    node = site.client.node

    def ours(find, topic):
        found = site.wait_for(lambda: [each for each in find(topic) if each.node_name == "fleet_node"])
        return {(each.qos_profile.reliability, each.qos_profile.durability) for each in found}

    volatile = {(ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE)}
    for topic, _, _ in REPORTS.values():
        assert ours(node.get_publishers_info_by_topic, topic) == volatile
    for topic in REQUESTS.values():
        assert ours(node.get_subscriptions_info_by_topic, topic) == volatile
    latched = {(ReliabilityPolicy.RELIABLE, DurabilityPolicy.TRANSIENT_LOCAL)}
    assert ours(node.get_subscriptions_info_by_topic, "/map") == latched


def test_a_robot_s_frame_hangs_below_world(rmf):
    transforms = first(rmf.client, TFMessage, "/tf").transforms
    transforms += first(rmf.client, TFMessage, "/tf_static", qos.LATCHED).transforms
    by_child = {each.child_frame_id: each for each in transforms}
    frame, offsets = "upstairs/base_link", []
    while frame != "world":
        assert by_child[frame].transform.rotation.w == 1
        offsets.append(xyz(by_child[frame].transform.translation))
        frame = by_child[frame].header.frame_id
    assert [sum(axis) for axis in zip(*offsets, strict=True)] == [0, -10, 7]


def test_bad_requests_change_nothing_and_are_logged_sparingly(rmf, folder):
    before, logged = state(rmf.client, folder), len(rmf.client.server.output)
    broken_edge, endless = building_map(L9=9), building_map(L9=9, L10=math.inf)
    broken_edge.levels[0].nav_graphs[1].edges[0].v2_idx = 99
    complaints = {
        "Task 'nan' of 'ant'": path("ant", "nan", (0, 0), (math.nan, 0)),
        "No robot called 'wasp'": path("wasp", "1", (0, 0), (1, 0)),
        "must be 0, 1 or 2, got 7": PauseRequest(robot_name="ant", type=7),
        "No robot called 'cart'": ModeRequest(robot_name="cart"),
        "No door called 'shaft_L1'": door("shaft_L1", OPEN),
        "'roof'": lift("roof"),
        "must be 0, 1 or 2, got 9": lift("L2", kind=9),
        "No dispenser called 'bin'": DispenserRequest(target_guid="bin", request_guid="1"),
        "No ingestor called 'tap'": IngestorRequest(target_guid="tap", request_guid="1"),
        "an edge to a vertex that it lacks": broken_edge,
    }
    for text, message in complaints.items():
        rmf.send(*[message] * 20)
        rmf.logged(text)
    rmf.send(endless, BuildingMap())
    rmf.settle()
    assert state(rmf.client, folder) == before
    assert rmf.client.server.output[logged:].count("Dropped") < 5 * len(complaints)
    assert not rmf.heard(DispenserResult, "bin") + rmf.heard(IngestorResult, "tap")


# Slotcars


def test_a_state_describes_the_robot_and_counts_from_one(rmf):
    rmf.resume()
    state = rmf.first(RobotState, "bee")
    assert (state.model, state.task_id, state.path, state.mode.mode) == ("", "", [], RobotMode.MODE_IDLE)
    assert (place(state), state.location.level_name, state.battery_percent) == ((0, 10, 0), "L1", 100)
    numbers = [each.seq for each in rmf.heard(RobotState, "bee", ever=True)]
    assert numbers == list(range(1, len(numbers) + 1))


def test_the_path_is_reported_as_it_was_received_without_its_start(rmf):
    ahead = [
        Location(t=Time(sec=-3, nanosec=7), x=0.1, y=0.7, yaw=9.0, level_name="étage", index=2**64 - 1),
        Location(t=Time(sec=2**31 - 1), x=2.0, obey_approach_speed_limit=True, approach_speed_limit=0.25),
        Location(x=3.0, approach_speed_limit=0.125),
    ]
    rmf.send(path("ant", "1", (0, 0), *ahead))
    state = rmf.first(RobotState, "ant", lambda state: state.task_id == "1")
    assert (state.path[0].x, state.path[0].y) == pytest.approx((0.1, 0.7))
    state.path[0].x, state.path[0].y = 0.1, 0.7
    assert state.path == ahead


@pytest.mark.parametrize(
    ("goal", "duration"),
    # A second to reach full speed and one to stop, which together cover 1 m or 1 rad.
    [((2.2, 0, 0), 3.2), ((0, 0, 1.7), 2.7), ((2.2, 0, -1.7), 5.9)],
    ids=["drive", "turn", "both"],
)
def test_a_robot_looks_finished_when_it_is_and_no_sooner(rmf, goal, duration):
    rmf.send(path("ant", "1", (0, 0), goal))
    assert not finished("1")(rmf.first(RobotState, "ant", lambda state: state.task_id == "1"))
    rmf.resume()
    done = rmf.first(RobotState, "ant", finished("1"))
    assert place(done) == pytest.approx(goal, abs=0.02)
    assert seconds(done) - rmf.start == pytest.approx(duration, abs=0.3)


def test_adopting_a_task_and_finishing_it_each_add_a_state_and_repeats_add_none(rmf):
    extra = []
    # Legs of different lengths end at different points of the period.
    for task, (here, there) in enumerate(pairwise([0, 1, 2.05, 3.15, 4.3, 5.5, 6.75, 8.05])):
        request = path("ant", str(task), (here, 0), (there, 0))
        start = rmf.resume()
        rmf.answer = lambda state, request=request: getattr(state, "name", "") == "ant" and rmf.post(request)
        done = rmf.first(RobotState, "ant", finished(str(task)))
        span = math.ceil(seconds(done) - start) + 1
        extra.append(len(rmf.during(RobotState, "ant", start, span)) - 2 * span)
        assert place(done) == pytest.approx((there, 0, 0), abs=0.02)
    # One that falls on a periodic state takes its place.
    assert max(extra) == 2


def test_the_state_that_says_finished_does_not_wait_for_the_period(rmf):
    delays = []
    for task, distance in enumerate((1.5, 1.6, 1.7, 1.8, 1.9)):
        start = rmf.pause()
        x = rmf.first(RobotState, "ant", since=start).location.x if task else 0
        rmf.send(path("ant", str(task), (x, 0), (x + distance, 0)))
        rmf.first(RobotState, "ant", lambda state, task=task: state.task_id == str(task))
        rmf.resume()
        delays.append(seconds(rmf.first(RobotState, "ant", finished(str(task)))) - start - distance)
    assert delays == pytest.approx([1] * 5, abs=3 * STEP)


def test_an_empty_path_is_ignored_and_a_far_start_is_an_adapter_error(rmf):
    rmf.send(path("ant", "empty"), path("ant", "far", (1.5, 0), (3, 0)))
    start = rmf.resume()
    states = rmf.during(RobotState, "ant", seconds(rmf.first(RobotState, "ant", lambda s: s.task_id, start)), 2)
    assert {(each.task_id, each.mode.mode, place(each)) for each in states} == {
        ("far", RobotMode.MODE_ADAPTER_ERROR, (0, 0, 0))
    }
    rmf.send(path("ant", "near", (0.9, 0), (1, 0)))
    rmf.first(RobotState, "ant", finished("near"))
    assert "empty" not in {each.task_id for each in rmf.heard(RobotState, "ant")}


def test_a_pause_holds_the_robot_until_it_is_resumed(rmf):
    rmf.send(path("ant", "1", (0, 0), (2, 0)), PauseRequest(robot_name="ant", mode_request_id=4))
    assert rmf.first(RobotState, "ant", in_mode(RobotMode.MODE_PAUSED)).mode.mode_request_id == 4
    assert {place(each) for each in rmf.during(RobotState, "ant", rmf.resume(), 2)} == {(0, 0, 0)}
    rmf.send(PauseRequest(robot_name="ant", mode_request_id=5, type=PauseRequest.TYPE_RESUME))
    assert rmf.first(RobotState, "ant", finished("1")).mode.mode_request_id == 5


def test_a_checkpoint_holds_the_robot_at_its_waypoint(rmf):
    at_checkpoint = PauseRequest.TYPE_PAUSE_AT_CHECKPOINT
    rmf.send(PauseRequest(robot_name="ant", mode_request_id=6, type=at_checkpoint, at_checkpoint=2))
    rmf.first(RobotState, "ant", lambda state: state.mode.mode_request_id == 6)
    rmf.send(path("ant", "1", *(Location(x=float(index), index=index) for index in range(4))))
    rmf.resume()
    held = rmf.first(RobotState, "ant", in_mode(RobotMode.MODE_PAUSED))
    assert (held.location.x, [each.index for each in held.path]) == (pytest.approx(2, abs=0.02), [2, 3])


def test_docking_lasts_until_another_mode_is_requested(rmf):
    rmf.resume()
    rmf.send(ModeRequest(robot_name="ant", mode=RobotMode(mode=RobotMode.MODE_DOCKING)))
    docking = rmf.first(RobotState, "ant", in_mode(RobotMode.MODE_DOCKING))
    rmf.send(ModeRequest(robot_name="ant", mode=RobotMode(mode=RobotMode.MODE_EMERGENCY)))
    rmf.first(RobotState, "ant", in_mode(RobotMode.MODE_IDLE), since=seconds(docking) + STEP)


# Doors


def test_a_door_reports_that_it_is_open_at_once_and_repeats_do_not_hold_it_up(rmf):
    def supervise(state):
        if isinstance(state, DoorState):
            rmf.post(door(state.door_name, OPEN))

    rmf.answer = supervise
    rmf.send(door("front", OPEN), door("back", OPEN))
    rmf.settle()
    rmf.resume()
    # The doors' periodic states are half a second apart, so they cannot be on time for both.
    for name in ("front", "back"):
        assert seconds(rmf.first(DoorState, name, door_is(OPEN))) - rmf.start == pytest.approx(2.1, abs=2.5 * STEP)
        modes = [each.current_mode.value for each in rmf.during(DoorState, name, rmf.start, 6)]
        assert len(modes) <= 7
        assert modes == sorted(modes)
        assert MOVING in modes


@pytest.mark.parametrize("mode", [CLOSED, MOVING, DoorMode.MODE_UNKNOWN, 99])
def test_any_mode_but_open_closes_a_door(rmf, mode):
    rmf.resume()
    rmf.send(door("front", OPEN))
    opened = seconds(rmf.first(DoorState, "front", door_is(OPEN)))
    rmf.send(door("front", mode))
    rmf.first(DoorState, "front", door_is(CLOSED), since=opened)
    assert all(map(door_is(CLOSED), rmf.heard(DoorState, "back")))
    assert not rmf.heard(DoorState, "shaft_L1", ever=True)


# Lifts


def course(states):
    """The distinct states, in order."""
    fields = [(s.current_floor, s.destination_floor, s.motion_state, s.door_state, s.session_id) for s in states]
    return [now for before, now in pairwise([None, *fields]) if now != before]


@pytest.mark.parametrize("kind", [LiftRequest.REQUEST_AGV_MODE, LiftRequest.REQUEST_HUMAN_MODE])
def test_a_lift_reports_every_change(rmf, kind):
    rmf.first(LiftState, "lift")
    rmf.send(lift("L2", kind=kind))
    rmf.resume()
    state = rmf.first(LiftState, "lift", arrived("L2"))
    assert (sorted(state.available_floors), state.current_mode) == (["L1", "L2"], LiftState.MODE_AGV)
    assert not state.available_modes
    up, stopped = LiftState.MOTION_UP, LiftState.MOTION_STOPPED
    seen = course(rmf.heard(LiftState, "lift"))
    assert seen[:3] == [
        ("L1", "L1", stopped, CLOSED, ""),
        ("L1", "L2", up, CLOSED, "fleet/ant"),
        ("L2", "L2", up, CLOSED, "fleet/ant"),
    ]
    assert seen[-2:] == [("L2", "L2", stopped, MOVING, "fleet/ant"), ("L2", "L2", stopped, OPEN, "fleet/ant")]
    # 3 m at up to 2 m/s and 2 m/s² take 2.5 s, and the door 2.1 s.
    accepted = rmf.first(LiftState, "lift", lambda state: state.session_id)
    assert seconds(state) - seconds(accepted) == pytest.approx(4.6, abs=0.3)


def test_a_supervisor_that_answers_every_state_gets_only_the_periodic_ones(rmf):
    rmf.resume()
    end_session = lift("L1", "supervisor", LiftRequest.REQUEST_END_SESSION, LiftRequest.DOOR_CLOSED)
    since = rmf.start
    for request, session, doors in [(lift("L1"), "fleet/ant", OPEN), (end_session, "", CLOSED)]:
        rmf.answer = lambda state, request=request: isinstance(state, LiftState) and rmf.post(request)
        wanted = session, doors
        since = seconds(rmf.first(LiftState, "lift", lambda s, w=wanted: (s.session_id, s.door_state) == w, since))
        states = rmf.during(LiftState, "lift", since, 5)
        assert [(each.session_id, each.door_state) for each in states] == [wanted] * 5


# Workcells


def statuses(rmf, kind, cell, count):
    rmf.wait_for(lambda: len(rmf.heard(kind, cell)) >= count)
    return [(each.request_guid, each.status) for each in rmf.heard(kind, cell)]


def announce(rmf, fleet, *robots):
    rmf.send(FleetState(name=fleet, robots=[RobotState(name=name) for name in robots]))
    rmf.settle()


def test_a_workcell_is_busy_acknowledges_and_succeeds_and_a_repeat_gets_only_the_result(rmf):
    announce(rmf, "bugs", "gone", "bee", "ant")
    for kinds, cell in [
        ((DispenserRequest, DispenserResult, DispenserState), "tap"),
        ((IngestorRequest, IngestorResult, IngestorState), "bin"),
    ]:
        request = kinds[0](request_guid="job", target_guid=cell, transporter_type="bugs")
        rmf.send(request)
        assert statuses(rmf, kinds[1], cell, 2) == [("job", ACKNOWLEDGED), ("job", SUCCESS)]
        # An ingestor ignores requests for the 5 s that it holds the item.
        rmf.during(kinds[2], cell, rmf.resume(), 6)
        rmf.send(request)
        assert statuses(rmf, kinds[1], cell, 3)[2:] == [("job", SUCCESS)]
        rmf.during(kinds[2], cell, rmf.resume(), 2)
        states = [(each.mode, each.request_guid_queue) for each in rmf.heard(kinds[2], cell)]
        assert [each for each in states if each != (kinds[2].IDLE, [])] == [(kinds[2].BUSY, ["job"])]
        assert states[-1] == (kinds[2].IDLE, [])


def test_an_ingestor_that_holds_an_item_does_not_answer(rmf):
    announce(rmf, "bugs", "ant")
    rmf.send(DispenserRequest(request_guid="1", target_guid="tap", transporter_type="bugs"))
    statuses(rmf, DispenserResult, "tap", 2)
    rmf.send(*(IngestorRequest(request_guid=guid, target_guid="bin", transporter_type="bugs") for guid in "112"))
    rmf.settle()
    rmf.during(IngestorState, "bin", rmf.resume(), 6)
    rmf.send(IngestorRequest(request_guid="3", target_guid="bin", transporter_type="bugs"))
    assert statuses(rmf, IngestorResult, "bin", 4) == [
        ("1", ACKNOWLEDGED),
        ("1", SUCCESS),
        ("3", ACKNOWLEDGED),
        ("3", FAILED),
    ]


def test_simultaneous_requests_each_get_their_own_result_and_failures_are_explained(rmf):
    announce(rmf, "bugs", "ant")
    announce(rmf, "moved", "ant")
    announce(rmf, "moved", "elsewhere")
    jobs = [("a", "tap", "unheard_of"), ("b", "dry_tap", "bugs"), ("c", "tap", "moved"), ("d", "tap", "bugs")]
    rmf.send(*(DispenserRequest(request_guid=a, target_guid=b, transporter_type=c) for a, b, c in [*jobs, jobs[1]]))
    assert statuses(rmf, DispenserResult, "tap", 6)[1::2] == [("a", FAILED), ("c", FAILED), ("d", SUCCESS)]
    assert statuses(rmf, DispenserResult, "dry_tap", 3) == [("b", ACKNOWLEDGED), ("b", FAILED), ("b", FAILED)]
    rmf.logged("for the fleet 'unheard_of'")
    rmf.logged("'dry_tap' failed the request 'b': there is no item")


# Read-only robots


def predicted(state):
    return [(each.x, each.y) for each in state.path]


@pytest.fixture
def steer(rmf):
    """Sends a Twist on a topic."""
    publishers = {}

    def send(topic, forward, angular=0.0):
        publisher = publishers[topic] = publishers.get(topic) or rmf.client.node.create_publisher(Twist, topic, 10)
        rmf.wait_for(publisher.get_subscription_count)
        publisher.publish(Twist(linear=Vector3(x=forward), angular=Vector3(z=angular)))

    yield send
    rmf.client.set_parameter("cmd_vel_timeout", 0.5)
    for publisher in publishers.values():
        rmf.client.node.destroy_publisher(publisher)


def test_a_read_only_robot_reports_fixed_values_and_the_way_ahead_at_its_own_rate(rmf):
    rmf.client.set_parameter("real_time_factor", 2)
    states = rmf.during(RobotState, "cart", rmf.resume(), 2)
    rmf.client.set_parameter("real_time_factor", 25)
    assert min(seconds(later) - seconds(earlier) for earlier, later in pairwise(states)) == pytest.approx(0.25)
    state = states[-1]
    assert (state.task_id, state.mode.mode, state.battery_percent, state.seq) == ("demo", RobotMode.MODE_MOVING, 98, 0)
    assert (place(state), predicted(state)) == ((0, 40, 0), [(4, 40), (8, 40), (12, 41)])
    assert {each.level_name for each in [state.location, *state.path]} == {"L1"}


@pytest.mark.parametrize("topic", ["cart/cmd_vel", "/model/cart/cmd_vel"])
def test_cmd_vel_drives_a_read_only_robot_until_it_falls_silent(rmf, steer, topic):
    rmf.client.set_parameter("cmd_vel_timeout", 2)
    rmf.resume()
    steer(topic, math.nan)
    rmf.logged(f"Dropped a message on /{topic.lstrip('/')}")
    steer(topic, 0.25, 0.125)
    moving = rmf.first(RobotState, "cart", lambda state: state.location.x > 0)
    # Its states are limited in wall time, so a node that catches up may leave out seconds of them.
    stopped = rmf.first(RobotState, "cart", since=seconds(moving) + 4)
    rest = place(rmf.first(RobotState, "cart", since=seconds(stopped) + 2))
    assert place(stopped) == rest
    # An arc of radius 2 m through 0.25 rad.
    assert rest == pytest.approx((2 * math.sin(0.25), 42 - 2 * math.cos(0.25), 0.25), abs=0.05)


def test_without_a_timeout_one_message_keeps_it_going_and_the_prediction_follows_also_a_restore(rmf, steer):
    rmf.client.set_parameter("cmd_vel_timeout", 0)
    rmf.resume()
    steer("cart/cmd_vel", 0.5)
    assert predicted(rmf.first(RobotState, "cart", lambda state: state.location.x > 3.2))[:2] == [(8, 40), (12, 41)]
    assert predicted(rmf.first(RobotState, "cart", lambda state: state.location.x > 7.2))[0] == (12, 41)
    rmf.send(building_map())
    rmf.settle()
    assert predicted(rmf.first(RobotState, "cart", since=rmf.pause()))
    ok(rmf.client.call("fleet/load_snapshot", name="start"))
    assert predicted(rmf.first(RobotState, "cart", since=rmf.pause())) == [(4, 40), (8, 40), (12, 41)]


# Faults


def test_a_jammed_door_stays_shut_until_it_is_freed(rmf):
    ok(fault(rmf, "set_door_jammed", "front"))
    rmf.send(door("front", OPEN), door("back", OPEN))
    rmf.resume()
    opened = seconds(rmf.first(DoorState, "back", door_is(OPEN)))
    assert not any(map(door_is(OPEN), rmf.during(DoorState, "front", opened, 3)))
    ok(fault(rmf, "set_door_jammed", "front", False))
    rmf.first(DoorState, "front", door_is(OPEN))


def test_a_lift_s_door_can_be_jammed(rmf):
    ok(fault(rmf, "set_door_jammed", "shaft_L1"))
    rmf.send(lift("L1"))
    rmf.resume()
    accepted = seconds(rmf.first(LiftState, "lift", lambda state: state.session_id))
    assert not any(map(arrived("L1"), rmf.during(LiftState, "lift", accepted, 5)))
    ok(fault(rmf, "set_door_jammed", "shaft_L1", False))
    rmf.first(LiftState, "lift", arrived("L1"))


def test_an_offline_lift_says_so_and_takes_no_requests(rmf):
    ok(fault(rmf, "set_lift_offline", "lift"))
    rmf.answer = lambda state: isinstance(state, LiftState) and rmf.post(lift("L2"))
    states = rmf.during(LiftState, "lift", rmf.resume(), 6)
    assert {(s.current_mode, s.current_floor, s.session_id) for s in states} == {(LiftState.MODE_OFFLINE, "L1", "")}
    ok(fault(rmf, "set_lift_offline", "lift", False))
    assert rmf.first(LiftState, "lift", arrived("L2")).current_mode == LiftState.MODE_AGV


def test_a_stalled_robot_keeps_its_path_and_goes_on_when_it_is_cleared(rmf):
    ok(fault(rmf, "set_robot_stalled", "ant"))
    rmf.send(path("ant", "1", (0, 0), (1, 0)))
    rmf.first(RobotState, "ant", lambda state: state.task_id == "1")
    states = rmf.during(RobotState, "ant", rmf.resume(), 4)
    assert {(place(each), len(each.path)) for each in states} == {((0, 0, 0), 1)}
    ok(fault(rmf, "set_robot_stalled", "ant", False))
    assert rmf.first(RobotState, "ant", finished("1")).location.x == pytest.approx(1, abs=0.02)


def test_the_charge_is_reported_in_whole_percent_rounded_up(rmf):
    for charge, percent in [(0.07, 7), (0.201, 21), (0.0, 0)]:
        ok(rmf.call(SetCharge, "fleet/set_battery_charge", name="ant", charge=charge))
        rmf.first(RobotState, "ant", lambda state, percent=percent: state.battery_percent == percent)
    assert {each.battery_percent for each in rmf.heard(RobotState, "ant")} - {100} == {7, 21, 0}


def test_a_bad_fault_is_refused_with_a_code_and_changes_nothing(rmf, folder):
    ok(rmf.client.call("fleet/spawn", model="cube", names=["plain"], poses=[at(30, 30)]))
    before = state(rmf.client, folder)
    for service, name, code in [
        ("set_door_jammed", "lift", ErrorCode.UNKNOWN_NAME),
        ("set_lift_offline", "front", ErrorCode.UNKNOWN_NAME),
        ("set_robot_stalled", "wasp", ErrorCode.UNKNOWN_NAME),
        ("set_robot_stalled", "can", ErrorCode.UNSUPPORTED),
    ]:
        response = fault(rmf, service, name)
        assert (response.error_code, name in response.error_msg) == (code, True)
    for name, charge, code in [
        ("wasp", 0.5, ErrorCode.UNKNOWN_NAME),
        ("plain", 0.5, ErrorCode.UNSUPPORTED),
        ("ant", 50.0, ErrorCode.INVALID_VALUE),
        ("ant", math.nan, ErrorCode.INVALID_VALUE),
    ]:
        assert rmf.call(SetCharge, "fleet/set_battery_charge", name=name, charge=charge).error_code == code
    assert state(rmf.client, folder) == before
