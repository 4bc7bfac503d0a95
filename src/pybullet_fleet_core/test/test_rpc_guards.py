"""Retries, deadlines and access. Every server here is on loopback."""

import itertools
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from rpc_support import PREFIX, eventually, refused, serving

from pybullet_fleet_core import FleetError, Simulation, rpc

grpc = pytest.importorskip("grpc")
pytest.importorskip("grpc_status")

from pybullet_fleet_core._rpc import limits  # noqa: E402

CUBE = {"model": "cube", "poses": [{}], "collision_mode": "disabled"}
TOKEN = "a-token-for-this-test"


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("FLEETSIM_TOKEN", raising=False)


def test_a_retry_acts_once_also_while_the_first_waits_and_another_body_is_refused():
    sim = Simulation()
    with ThreadPoolExecutor(3) as pool, rpc.Server(sim, "127.0.0.1:0") as server, rpc.Client(server.address) as client:
        calls = [pool.submit(client.call, "Spawn", request_id="a", **CUBE) for _ in range(3)]
        eventually(lambda: [len(job.deadlines) for job in server._calls._open.copy().values()] == [3])
        assert "another request" in str(refused(client, "Spawn", request_id="a", ground=True, **CUBE))
        sim.step()
        answers = [call.result() for call in calls] + [client.call("Spawn", request_id="a", **CUBE)]
        assert [answer.names for answer in answers] == [["cube_0"]] * 4
        assert "another request" in str(refused(client, "Pause", request_id="a"))
        sim.step()
    assert len(sim.robots) == 1


def test_a_call_that_timed_out_before_its_turn_is_not_applied_and_can_be_given_again():
    sim = Simulation()
    with ThreadPoolExecutor(1) as pool, rpc.Server(sim, "127.0.0.1:0") as server:
        with rpc.Client(server.address, timeout=0.1) as hasty:
            # Under load a call may time out before it has even arrived.
            for key in map(str, itertools.count()):
                error = refused(hasty, "Spawn", request_id=key, names=[key], **CUBE)
                if key in server._calls._open:
                    break
        assert (error.status, error.request_id) == ("DEADLINE_EXCEEDED", key)
        eventually(lambda: sim._engine.inbox and not server._calls._open[key].deadlines)
        sim.step()
        assert key not in sim
        with rpc.Client(server.address) as client:
            call = pool.submit(client.call, "Spawn", request_id=key, names=[key], **CUBE)
            server.run(call.done)
    assert call.result().names == [key]
    assert key in sim


def test_the_client_sends_a_call_whose_answer_was_lost_again_and_it_acts_once(monkeypatch):
    from pybullet_fleet_core._rpc.statuses import CLOSING

    sim, ids = Simulation(), []
    with serving(sim) as server, rpc.Client(server.address) as client:
        answer = server._calls.answer

        async def lose_the_first(work, seconds, key, *rest):
            ids.append(key)
            result = await answer(work, seconds, key, *rest)
            return CLOSING if len(ids) == 1 else result

        monkeypatch.setattr(server._calls, "answer", lose_the_first)
        assert client.call("Spawn", **CUBE).names == ["cube_0"]
    assert (len(sim.robots), ids) == (1, ids[:1] * 2)


def test_only_the_latest_answers_are_kept_and_only_so_many_calls_wait(monkeypatch):
    monkeypatch.setattr(limits, "ANSWERS", 2)
    with serving(Simulation()) as server, rpc.Client(server.address) as client:
        names = [client.call("Spawn", request_id=key, **CUBE).names[0][-1] for key in "abcba"]
        assert names == ["0", "1", "2", "1", "3"]
        monkeypatch.setattr(limits, "WAITING_CALLS", 0)
        assert refused(client, "Pause").status == "RESOURCE_EXHAUSTED"


def test_a_pause_cuts_a_step_short_and_a_retried_step_is_taken_once():
    sim = Simulation()
    sim.spawn_grid("cube", 100)
    with ThreadPoolExecutor(1) as pool, serving(sim) as server, rpc.Client(server.address) as client:
        assert [client.call("Step", steps=3, request_id="a").clock.tick for _ in range(2)] == [3, 3]
        steps = pool.submit(client.call, "Step", steps=1_000_000)
        eventually(lambda: sim.tick > 3)
        assert client.call("Pause").clock.tick == steps.result().steps_taken + 3 == sim.tick < 1_000_000


def test_a_port_is_not_shared():
    with rpc.Server(Simulation(), "localhost:0") as server, pytest.raises(FleetError, match="in use"):
        rpc.Server(Simulation(), server.address)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    if shutil.which("openssl") is None:
        pytest.skip("openssl, which makes the certificate, is not installed")
    folder = tmp_path_factory.mktemp("tls")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    more = "-addext subjectAltName=IP:127.0.0.1 -keyout key -out cert"
    subprocess.run([*make.split(), *more.split()], cwd=folder, check=True, capture_output=True)
    (folder / "token").write_text(f"\ufeff{TOKEN}\r\n", encoding="utf-8")
    return {"tls_cert": folder / "cert", "tls_key": folder / "key", "token_file": folder / "token"}


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "127.0.0.1.example.invalid", "0"])
def test_any_other_address_needs_both_tls_and_a_token(files, monkeypatch, host):
    monkeypatch.setattr(grpc.aio, "server", lambda **options: 1 / 0)
    for keys in ((), ("token_file",), ("tls_cert", "tls_key")):
        with pytest.raises(FleetError, match="not a loopback address"):
            rpc.Server(Simulation(), f"{host}:0", **{key: files[key] for key in keys})


def test_bad_files_and_addresses_are_named(files, monkeypatch):
    monkeypatch.setattr(grpc.aio, "server", lambda **options: 1 / 0)
    for options, words in [
        ({"address": "unix:1"}, "HOST:PORT"),
        ({"tls_cert": files["tls_cert"]}, "both"),
        ({**files, "tls_key": files["token_file"]}, "not a PEM"),
        ({"token_file": files["tls_key"]}, "16 to 1,024"),
        ({"token_file": files["tls_key"].with_name("none")}, "no such file"),
    ]:
        with pytest.raises(FleetError, match=words):
            rpc.Server(Simulation(), **options)


def test_with_tls_only_the_token_opens_calls_streams_and_health_checks(files, monkeypatch):
    sim, trust = Simulation(), {"tls_ca": files["tls_cert"]}
    with serving(sim, **files) as server:
        for token in ("", TOKEN[:-1], TOKEN + "x"):
            monkeypatch.setenv("FLEETSIM_TOKEN", token)
            with rpc.Client(server.address, **trust) as client:
                assert refused(client, "Spawn", **CUBE).status == "UNAUTHENTICATED"
                with pytest.raises(rpc.CallError, match="UNAUTHENTICATED"):
                    next(client.states())
        credentials = grpc.ssl_channel_credentials(files["tls_cert"].read_bytes())
        with grpc.secure_channel(server.address, credentials) as channel, pytest.raises(grpc.RpcError, match="UNAUTH"):
            channel.unary_unary("/grpc.health.v1.Health/Check")(b"")
        with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            channel.unary_unary(f"{PREFIX}GetInfo")(b"", metadata=[("authorization", f"Bearer {TOKEN}")])
        monkeypatch.setenv("FLEETSIM_TOKEN", TOKEN)
        with rpc.Client(server.address, **trust) as client:
            client.call("Spawn", **CUBE)
            assert next(client.states()).names == ("cube_0",)
