"""What the calls and streams do."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import site_scene
from rpc_support import PREFIX, eventually, refused, serving, state_hash
from scenario_files import YARD, write
from test_manual import run_examples

from pybullet_fleet_core import ErrorCode, Simulation, rpc
from pybullet_fleet_core.errors import ModelError

grpc = pytest.importorskip("grpc")
pytest.importorskip("grpc_status")

from pybullet_fleet_core._rpc.schema import FILE, pb  # noqa: E402
from pybullet_fleet_core.rpc import EventKind, Progress  # noqa: E402

BOX = '<link name="l"><collision name="c"><geometry>{}</geometry></collision></link>'
MODEL = f'<sdf version="1.9"><model name="secret">{BOX.format("<box><size>1 1 1</size></box>")}</model></sdf>'
ORDER = {"origin": "1_0", "destination": "3_0", "name": "one"}
WORLD = '<sdf version="1.9"><world name="w">{}</world></sdf>'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "inside"
    folder.mkdir()
    write(folder, YARD, orders=[])
    site_scene.random_site(0).save_snapshot(folder / "site.snapshot")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with serving(Simulation(), resource_paths=[folder], snapshot_dir=folder) as server:
        yield server


@pytest.fixture
def client(server):
    with rpc.Client(server.address) as client:
        client.call("Pause")
        client.call("Load", world={"timestep": 0.1}, collision_response="stop")
        yield client


def cubes(client, count):
    poses = [{"x": index % 40, "y": index // 40, "z": 0.1} for index in range(count)]
    return list(client.call("Spawn", model="cube", poses=poses, max_speed=1, max_accel=1).names)


def go(robot, x, y, **more):
    return {"robot": robot, "path": [{"x": x, "y": y}], **more}


def test_the_descriptor_is_that_of_the_proto_and_its_numbers_are_ours(tmp_path):
    protoc = pytest.importorskip("grpc_tools.protoc")
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    proto = Path(rpc.__file__).parent / "data" / "proto"
    assert protoc.main(["protoc", f"-I{proto}", f"-o{tmp_path / 'new'}", FILE.name]) == 0
    new, kept = (FileDescriptorSet.FromString(file.read_bytes()) for file in (tmp_path / "new", proto / "fleet.binpb"))
    assert new == kept
    for ours, prefix in ((ErrorCode, "ERROR_CODE"), (Progress, "PROGRESS"), (EventKind, "EVENT_KIND")):
        theirs = {each.name: each.number for each in FILE.enum_types_by_name[ours.__name__].values if each.number}
        assert theirs == {f"{prefix}_{each.name}": each.value for each in ours if each}


def test_every_command_has_one_outcome_both_for_a_stream_and_for_one_who_asks_later(client):
    names, news = cubes(client, 5), client.events(EventKind.COMMAND_ENDED)
    ids = client.call("Command", goals=[go(name, x, 3, yaw=1) for x, name in enumerate(names)]).command_ids
    client.call("Step", steps=5)
    assert {each.progress for each in client.call("GetCommands", command_ids=ids).commands} == {Progress.RUNNING}
    client.call("CancelCommands", command_ids=[ids[1]], robots=[names[2]])
    client.call("Remove", names=[names[3]])
    client.call("Command", goals=[go(names[4], 9, 0)])
    assert client.call("Step", steps=60).clock.tick == 65
    outcomes = client.call("GetCommands", command_ids=ids).commands
    assert [ErrorCode(each.error_code).name for each in outcomes] == [
        "NONE",
        "CANCELED",
        "CANCELED",
        "REMOVED",
        "PREEMPTED",
    ]
    heard = {}
    while not heard.keys() >= set(ids):
        heard |= {event.command.command_id: event.command for event in next(news).events}
    assert [heard[number] for number in ids] == list(outcomes)
    state = next(client.states())
    assert [*state.positions[0], *state.orientations[0]] == pytest.approx([0, 3, 0.1, 0, 0, np.sin(0.5), np.cos(0.5)])


def test_places_orders_and_snapshots(client):
    assert client.call("Load", scenario={"file": "scenario.yaml"}).robots == ["courier_0", "courier_1"]
    news = client.events(EventKind.ORDER_ENDED)
    trip = client.call("Command", goals=[{"robot": "courier_1", "place": "2_3"}]).command_ids
    orders = [{"origin": "1_0", "destination": "3_0", "name": name} for name in ("kept", "dropped")]
    client.call("SubmitOrders", orders=orders)
    client.call("CancelOrders", names=["dropped"])
    client.call("SaveSnapshot", name="before")
    hashes = []
    for _ in range(2):
        client.call("RestoreSnapshot", name="before")
        client.call("Step", steps=300)
        hashes.append(state_hash(client))
    assert hashes[0] == hashes[1]
    heard = []
    while len(heard) < 3:
        heard += [(event.order.name, event.order.progress) for event in next(news).events]
    assert heard == [("dropped", Progress.CANCELED), *[("kept", Progress.SUCCEEDED)] * 2]
    assert client.call("GetOrders", names=["kept"]).orders[0].robot == "courier_0"
    assert client.call("GetCommands", command_ids=trip).commands[0].progress == Progress.SUCCEEDED
    assert json.loads(client.call("GetResults").json)["tasks_done"] == 1


def test_equipment_obeys_and_shows_in_the_state(client):
    client.call("RestoreSnapshot", name="site")
    client.call("SetFault", fault="FAULT_DOOR_JAM", target="slide", active=True)
    client.call("SetFault", fault="FAULT_LIFT_OFFLINE", target="hoist", active=True)
    client.call("SetFault", fault="FAULT_ROBOT_STALL", target="car_1", active=True)
    client.call("SetCharge", robot="car_0", charge=0.25)
    for door in ("swing", "slide"):
        client.call("SetDoor", door=door, open=True)
    assert [client.call("RequestLift", lift=lift, floor="L2").accepted for lift in ("lift", "hoist")] == [True, False]
    client.call("Step", steps=150)
    state = next(client.states())
    assert {door.name: (door.state, door.jammed) for door in state.equipment.doors} == {
        "swing": (3, False),
        "slide": (1, True),
    }
    assert [(lift.floor, lift.offline) for lift in state.equipment.lifts] == [("L2", False), ("L1", True)]
    assert state.stalled[state.names.index("car_1")]
    assert state.charges[state.names.index("car_0")] == pytest.approx(0.25, abs=0.01)
    assert client.call("RequestLift", lift="lift", kind="end_session").accepted
    assert next(client.states()).equipment.lifts[0].destination == "L2"


def test_a_state_names_what_carries_and_what_blocks_by_its_rows(client):
    gone, mover, obstacle = cubes(client, 3)
    client.call("Remove", names=[gone])
    client.call("Command", goals=[go(mover, 5, 0)])
    client.call("Step", steps=40)
    state = next(client.states())
    assert (state.names, state.blockers.tolist(), state.carriers.tolist()) == ((mover, obstacle), [1, -1], [-1, -1])
    client.call("Load", scenario={"file": "scenario.yaml"})
    client.call("SubmitOrders", orders=[ORDER])
    for _ in range(60):
        client.call("Step", steps=5)
        if (carriers := (state := next(client.states())).carriers).max() >= 0:
            break
    assert [state.names[row] for row in carriers[carriers >= 0]] == [
        client.call("GetOrders", names=["one"]).orders[0].robot
    ]


def test_a_restore_keeps_the_commands_that_it_holds_and_ends_the_others_and_an_outcome_is_final(client):
    names = cubes(client, 3)
    held, ended = client.call("Command", goals=[go(names[0], 0, 3), go(names[1], 1, 3)]).command_ids
    client.call("SaveSnapshot", name="held")
    client.call("CancelCommands", command_ids=[ended])
    (later,) = client.call("Command", goals=[go(names[2], 2, 3)]).command_ids
    client.call("RestoreSnapshot", name="held")
    client.call("Step", steps=60)
    outcomes = client.call("GetCommands", command_ids=[held, ended, later]).commands
    assert [ErrorCode(each.error_code).name for each in outcomes] == ["NONE", "CANCELED", "RESTORED"]
    assert outcomes[0].progress == Progress.SUCCEEDED
    assert next(client.states()).positions[:, 1] == pytest.approx([3, 3, 0])


def test_deltas_hold_only_what_changed_and_add_up_to_the_full_state(client):
    names, states = cubes(client, 50), client.states()
    state = next(states)
    client.call("SaveSnapshot", name="cubes")
    for index, (method, fields) in enumerate(
        [
            ("Command", {"goals": [go(names[0], -5, 0)]}),
            ("Remove", {"names": names[10:20]}),
            ("Spawn", {"model": "diff_robot", "poses": [{"y": -9}]}),
            ("RestoreSnapshot", {"name": "site"}),
            ("RestoreSnapshot", {"name": "cubes"}),
        ]
    ):
        client.call(method, **fields)
        client.call("Step", steps=index + 1)
        full = next(client.states())
        while (state.tick, state.names) != (full.tick, full.names):
            state = next(states)
        assert not state.message.full
        assert index or list(state.message.objects.ids) == [0]
        for key in ("positions", "orientations", "velocities", "charges", "busy", "is_robot", "carriers", "blockers"):
            np.testing.assert_array_equal(getattr(state, key), getattr(full, key))
        assert state.equipment == full.equipment


def test_clients_that_do_not_read_hold_up_nothing_and_are_told_that_they_fell_behind(client, server, monkeypatch):
    names = cubes(client, 1000)
    eventually(lambda: not server._transport._streams)
    monkeypatch.setattr(server._events.ring, "_most", 500)
    # Without the probe, the window of what is on its way to the client stays small.
    with grpc.insecure_channel(server.address, [("grpc.http2.bdp_probe", 0)]) as channel:
        states = channel.unary_stream(f"{PREFIX}StreamState", None, pb.StreamStateResponse.FromString)(b"")
        events = channel.unary_stream(f"{PREFIX}StreamEvents", None, pb.StreamEventsResponse.FromString)(b"")
        next(states), next(events)
        idle = [channel.unary_stream(f"{PREFIX}StreamEvents")(b"") for _ in range(62)]
        for stream in idle:
            next(stream)
        with pytest.raises(rpc.CallError, match="RESOURCE_EXHAUSTED"):
            next(client.states())
        client.call("Command", goals=[go(name, index % 40, 500) for index, name in enumerate(names)])
        assert client.call("Step", steps=200).steps_taken == 200
        assert len(server._states.ring._items) == 64
        late = next(each for each in states if each.fell_behind)
        assert (late.state.full, len(late.state.roster.names)) == (True, 1000)
        client.call("CancelCommands", robots=names)
        assert next(each for each in events if each.fell_behind).state.full
    eventually(lambda: not (server._states.ring._items or server._transport._streams))


def test_a_refusal_has_its_status_and_code_and_changes_nothing(client, server):
    (name,), before = cubes(client, 1), state_hash(client)
    with grpc.insecure_channel(server.address) as channel:
        for method, fields, status, code in [
            ("Command", {"goals": [go(name, 1, 1), go("nobody", 1, 1)]}, "NOT_FOUND", "UNKNOWN_NAME"),
            ("Command", {"goals": [go(name, float("nan"), 1)]}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Command", {"goals": [go(name, 1, 1, place="x")]}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Spawn", {"model": "cube", "poses": [{}], "names": [name]}, "ALREADY_EXISTS", "DUPLICATE_NAME"),
            ("Spawn", {"model": "cube", "poses": [{}] * 2, "names": ["a"] * 2}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Remove", {"names": [name] * 2}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Command", {"goals": [go(name, 1, 1)] * 2}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("SubmitOrders", {"orders": [ORDER] * 2}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Spawn", {"model": "cube", "poses": [{}] * 10_001}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Command", {"goals": [{"robot": name, "path": [{}] * 100_001}]}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Remove", {"names": ["ü" * 50_000]}, "NOT_FOUND", "UNKNOWN_NAME"),
            ("GetCommands", {"command_ids": [10**9]}, "NOT_FOUND", "UNKNOWN_NAME"),
            ("GetOrders", {"names": ["a"]}, "FAILED_PRECONDITION", "UNSUPPORTED"),
            ("SetFault", {"target": name}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Step", {"steps": 0}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Pause", {"request_id": "x" * 129}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("SaveSnapshot", {"name": "../out"}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Load", {}, "INVALID_ARGUMENT", "INVALID_VALUE"),
            ("Spawn", {"model": "x" * (4 << 20)}, "RESOURCE_EXHAUSTED", "INTERNAL"),
        ]:
            assert refused(client, method, **fields).code.name == code, method
            with pytest.raises(grpc.RpcError) as failure:
                channel.unary_unary(PREFIX + method)(getattr(pb, f"{method}Request")(**fields).SerializeToString())
            assert failure.value.code().name == status, method
        with pytest.raises(grpc.RpcError, match="no SpawnRequest"):
            channel.unary_unary(f"{PREFIX}Spawn")(b"\xff\xff")
    assert state_hash(client) == before
    client.call("Resume")
    assert "Pause it" in str(refused(client, "Step"))


def test_a_request_reads_no_file_outside_the_folders(client, folder):
    outside = folder.parent / "outside"
    (outside / "secret").mkdir(parents=True)
    (secret := outside / "secret" / "model.sdf").write_text(MODEL)
    (outside / "w.world").write_text(WORLD.format(""))
    (outside / "m.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    (outside / "0.yaml").write_text("classified: 1")
    write(outside, YARD)
    (folder / "link").symlink_to(outside / "secret")
    (folder / "own.sdf").write_text(MODEL)
    (folder / "m.xacro").write_text('<robot name="r"><link name="l"/></robot>')
    assert client.call("Load", world={"file": "own.sdf"}).missing_models == []
    before = state_hash(client)
    for file in (str(secret), "../outside/w.world", "link/model.sdf", f"file://{secret}", "m.xacro"):
        assert isinstance(refused(client, "Load", world={"file": file}), ModelError), file
    assert isinstance(refused(client, "Load", scenario={"file": "../outside/scenario.yaml"}), ModelError)
    assert isinstance(refused(client, "Load", world={"nav_graphs": ["../outside/0.yaml"]}), ModelError)
    assert isinstance(refused(client, "Spawn", model=str(secret), poses=[{}]), ModelError)
    (nested := folder / "nested").mkdir()
    models = (str(secret), "../link/model.sdf", "../link/../secret/model.sdf", "../m.xacro", "model://link", "secret")
    for changes in [
        {"resource_paths": [str(outside)]},
        {"world": {"file": str(outside / "w.world"), **YARD["world"]}},
        {"world": {"nav_graphs": ["../../outside/0.yaml"]}},
        {"world": {"nav_graphs": ["../link/../0.yaml"]}},
        *({"equipment": {"objects": [{"name": "o", "model": each, "position": [-9, 0, 0]}]}} for each in models),
    ]:
        write(nested, YARD, **changes)
        error = refused(client, "Load", scenario={"file": "nested/scenario.yaml"})
        assert re.search("outside the|beyond|no such file|not found|no model called|xacro can run", str(error)), changes
        assert "classified" not in str(error)
    assert state_hash(client) == before
    mesh = f'<model name="m">{BOX.format(f"<mesh><uri>{outside}/m.obj</uri></mesh>")}</model>'
    (folder / "mesh.world").write_text(WORLD.format(mesh))
    assert "not found" in str(refused(client, "Load", world={"file": "mesh.world"}))
    (folder / "w.world").write_text(WORLD.format(f"<include><uri>{secret.parent}</uri></include>"))
    with pytest.warns(match="not found"):
        assert client.call("Load", world={"file": "w.world"}).missing_models == [str(secret.parent)]


def test_health_and_reflection(server):
    from grpc_health.v1 import health_pb2, health_pb2_grpc
    from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

    name = PREFIX.strip("/")
    with grpc.insecure_channel(server.address) as channel:
        for service in ("", name):
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
            assert answer.status == answer.SERVING
        database = ProtoReflectionDescriptorDatabase(channel)
        assert name in database.get_services()
        assert database.FindFileContainingSymbol(name).package == "pybullet_fleet.v1"


def test_the_example_of_the_page_drives_its_robot():
    assert run_examples("grpc.md")["state"].positions[0] == pytest.approx([3, 4, 0])


def test_fleetsim_serve_takes_the_examples_orders_ends_on_sigterm_and_its_recording_replays(tmp_path):
    pytest.importorskip("mcap")
    from pybullet_fleet_core.recording import Recording

    example, file = Path(__file__).resolve().parents[3] / "examples" / "feed_orders.py", tmp_path / "run.mcap"
    options = ["--address", "127.0.0.1:0", "--real-time-factor", "100", "--start-paused", "--json", "--record", file]
    with subprocess.Popen(["fleetsim", "serve", *options], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            address = json.loads(process.stdout.readline())["address"]
            printed = subprocess.check_output([sys.executable, example, address, "--orders", "3", "--at-once", "2"])
            with rpc.Client(address) as client:
                reached, states = state_hash(client), client.states()
                next(states)
                process.send_signal(signal.SIGTERM)
                with pytest.raises(rpc.CallError, match="UNAVAILABLE"):
                    next(states)
            complaints = process.communicate()[1]
        finally:
            process.kill()
    assert (process.returncode, printed.count(b" succeeded "), b"Traceback" in complaints) == (0, 3, False)
    with Recording(file) as recording:
        verdict = recording.verify()
    assert (verdict.difference, verdict.state_hash) == (None, reached)
