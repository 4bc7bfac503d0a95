"""``fleetsim run --record``, going on from a file, and ``fleetsim replay``."""

import json
import os
import resource
import shlex
import signal
import subprocess
import sys
import time

import pytest
from test_cli_run import PROGRAM, SMALL, fleetsim  # noqa: F401 - a fixture

from pybullet_fleet_core import MoveAction, Pose, Simulation
from pybullet_fleet_core._cli import main
from pybullet_fleet_core.errors import RecordingError
from pybullet_fleet_core.recording import Recorder, Recording
from pybullet_fleet_core.scenario import Scenario

mcap_reader = pytest.importorskip("mcap.reader", reason="Recordings need the extra `record`.")

TIMED = ("step_ms", "real_time_factor")


def untimed(text):
    return {key: value for key, value in json.loads(text).items() if key not in TIMED}


def hash_after(seconds, scenario="small.yaml", **options):
    sim = Scenario.load(scenario, **options).build()
    sim.step(round(seconds / sim.timestep))
    return sim.state_hash()


@pytest.fixture
def recorded(fleetsim):  # noqa: F811
    """The command, in a folder that also holds 60 s of `small.yaml` as run.mcap. `results` has that run's JSON."""
    status, fleetsim.results, err = fleetsim("run", "small.yaml", "--record", "run.mcap", "--json")
    assert (status, err) == (0, "")
    return fleetsim


@pytest.fixture
def command(fleetsim):  # noqa: F811
    return fleetsim


def test_a_recorded_run_has_the_results_of_a_plain_one_and_replays_to_its_hash(recorded):
    assert untimed(recorded.results) == untimed(recorded("run", "small.yaml", "--json")[1])
    for options in ([], ["--verify"], ["--verify", "--threads", 2]):
        status, out, err = recorded("replay", "run.mcap", *options, "--json")
        data = json.loads(out)
        assert (status, err, data["state_hash"]) == (0, "", hash_after(60))
        assert (data["complete"], data["end_s"], data["scenario"], data["robots"]) == (True, 60, "depot", 1)
        assert data["verified"] is (True if options else None)
    assert hash_after(60) in recorded("replay", "run.mcap")[1]


def test_the_rate_decides_how_many_poses_are_recorded(command, tmp_path):
    command("run", "small.yaml", "--duration", 10, "--record", "run.mcap", "--record-rate", 2)
    with (tmp_path / "run.mcap").open("rb") as file:
        times = [each.log_time for _, _, each in mcap_reader.make_reader(file).iter_messages(topics=["/tf"])]
    assert times == [500_000_000 * index for index in range(21)]


@pytest.mark.parametrize(("text", "seconds"), [("0", 0), ("23.4", 23.4), ("0:37", 37), ("0:00:41.5", 41.5)])
def test_replay_goes_to_a_moment_and_saves_its_exact_state(recorded, tmp_path, text, seconds):
    data = json.loads(recorded("replay", "run.mcap", "--at", text, "--save-snapshot", "then.snapshot", "--json")[1])
    saved = Simulation.from_snapshot((tmp_path / "then.snapshot").read_bytes())
    assert data["state_hash"] == saved.state_hash() == hash_after(seconds)


def test_a_run_goes_on_from_a_recording_or_a_snapshot_as_if_it_had_never_stopped(recorded):
    recorded("replay", "run.mcap", "--at", 17.3, "--save-snapshot", "no_suffix")
    for source in (["no_suffix"], ["run.mcap", "--at", 44.4, "--record", "rest.mcap"], ["run.mcap"]):
        status, out, err = recorded("run", *source, "--json")
        assert (status, err, untimed(out)) == (0, "", untimed(recorded.results))
    rest = json.loads(recorded("replay", "rest.mcap", "--verify", "--json")[1])
    assert (rest["start_s"], rest["state_hash"]) == (pytest.approx(44.4), hash_after(60))


def test_a_run_that_goes_on_for_longer_is_one_that_was_that_long_from_the_start(recorded):
    status, out, _ = recorded("run", "run.mcap", "--duration", "1:40", "--record", "more.mcap", "--json")
    assert (status, untimed(out)) == (0, untimed(recorded("run", "small.yaml", "--duration", 100, "--json")[1]))
    data = json.loads(out)
    assert data["step_ms"] * data["real_time_factor"] == pytest.approx(1000 * data["timestep"])
    assert json.loads(recorded("replay", "more.mcap", "--verify", "--json")[1])["state_hash"] == data["state_hash"]


def test_a_run_goes_on_with_its_own_backend(command):
    command("run", "small.yaml", "--duration", 1, "--backend", "numpy", "--record", "run.mcap")
    assert json.loads(command("run", "run.mcap", "--duration", 2, "--json")[1])["backend"] == "numpy"


def started(folder, *options, **popen):
    return subprocess.Popen(
        [*PROGRAM, "run", "small.yaml", "--record", "run.mcap", "--json", *options],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **popen,
    )


def has_steps(file):
    try:
        with Recording(file) as recording:
            return recording.end > 0
    except RecordingError:
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_a_recording_that_replays_and_goes_on(command, tmp_path, number):
    # A shell starts its background jobs with SIGINT ignored.
    default = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with started(tmp_path, "--duration", "1e6", **default) as process:
        try:
            while not has_steps(tmp_path / "run.mcap"):
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(number)
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    killed = number == signal.SIGKILL
    data = json.loads(command("replay", "run.mcap", "--json")[1])
    assert (process.returncode, data["complete"]) == (-number if killed else 128 + number, not killed), err
    if killed:
        assert command("replay", "run.mcap", "--repair", "whole.mcap")[0] == 0
        with (tmp_path / "whole.mcap").open("rb") as file:
            assert mcap_reader.make_reader(file).get_summary().statistics.message_end_time == round(data["end_s"] * 1e9)
    else:
        assert json.loads(out)["state_hash"] == data["state_hash"]
    longer = round(data["end_s"]) + 20
    went_on = json.loads(command("run", "run.mcap", "--duration", longer, "--json")[1])
    assert went_on["state_hash"] == hash_after(longer, duration=longer)


def test_a_full_disk_ends_the_recording_and_not_the_run(recorded, tmp_path):
    limit = (tmp_path / "run.mcap").stat().st_size * 2 // 3
    (tmp_path / "run.mcap").unlink()
    with started(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))) as process:
        out, err = process.communicate(timeout=120)
    assert (process.returncode, err.count("\n"), untimed(out)) == (1, 1, untimed(recorded.results))
    assert "File too large" in err
    assert untimed(recorded("run", "run.mcap", "--json")[1]) == untimed(recorded.results)


def test_verify_names_the_first_tick_and_object_that_differ(command):
    sim = Simulation()
    sim.spawn_grid("cube", 3)
    with Recorder(sim, "run.mcap"):
        sim.step(25)
        # Behind the recorder's back, as a fault of the simulator would be.
        sim._engine.state.table.position[1, 1] += 0.5
        sim.step(10)
    status, out, err = command("replay", "run.mcap", "--verify", "--json")
    data = json.loads(out)
    assert (status, data["verified"], data["difference"]["tick"], data["difference"]["name"]) == (
        1,
        False,
        25,
        "cube_1",
    )
    assert "tick 25" in err
    assert "'cube_1'" in err
    assert "Verified        NO" in command("replay", "run.mcap", "--verify")[1]


@pytest.fixture
def troubled(command):
    """At 70 s a cube sets off, at 1 m/s, for a wall that is 5 m away. At 80 s a crate is put onto another."""
    sim = Simulation(blocked_timeout=2)
    cube, _ = sim.spawn("cube", [Pose(), Pose((0, 9, 0))], names=["runner", "victim"], max_accel=1e3)
    sim.add_object("box", Pose((5.55, 0, 0)), name="wall")
    with Recorder(sim, "my run.mcap", rate=1):
        sim.step(700)
        cube.add_action(MoveAction([Pose((9, 0, 0))]))
        sim.step(100)
        sim.add_object("box", Pose((0.3, 9, 0)), name="a\N{EN DASH}crate")
        sim.step(50)
    return command


def test_the_summary_says_when_and_where_things_went_wrong(troubled):
    survey = json.loads(troubled("replay", "my run.mcap", "--json")[1])["survey"]
    (hit,), (failure,) = survey["collisions"]["first"], survey["failed_actions"]["first"]
    assert (hit["time_s"], hit["position"]) == (pytest.approx(80, abs=0.11), [0, 9, 0])
    assert (failure["time_s"], failure["position"][0]) == (pytest.approx(77, abs=0.3), pytest.approx(4.95, abs=0.01))
    assert (survey["commands"], survey["collisions"]["worst_minute_s"], survey["deadlocks"]["count"]) == (2, 60, 0)
    out = troubled("replay", "my run.mcap")[1]
    assert "1 FAILED ACTION.\n  0:01:1" in out
    assert "'runner' was blocked by 'wall'" in out
    hint = shlex.split(out.splitlines()[-1].partition(": fleetsim ")[2])
    assert json.loads(troubled(*hint[:-1], "--json")[1])["time_s"] == pytest.approx(67, abs=0.3)
    assert "COLLISION" not in troubled("replay", "my run.mcap", "--until", "1:19")[1]


def test_the_summary_names_a_deadlock_s_waits_and_a_standstill(command, tmp_path):
    corridor = SMALL.format(name="corridor").replace("rows: 3", "rows: 1").replace('["0_0"]', '["0_0", "3_0"]')
    (tmp_path / "s.yaml").write_text(corridor + "faults: [{kind: robot_stall, target: cart_1, at: 50}]\n")
    results = json.loads(command("run", "s.yaml", "--record", "run.mcap", "--json")[1])
    out = command("replay", "run.mcap")[1]
    assert results["deadlocks"]
    assert f"{results['deadlocks']} DEADLOCK" in out
    assert "has waited for" in out
    assert "0:00:50, near" in out
    assert "cart_1 is stalled" in out


def test_events_and_commands_are_listed_for_a_stretch(troubled):
    commands = json.loads(troubled("replay", "my run.mcap", "--commands", "--json")[1])
    assert [each["tick"] for each in commands] == [700, 800]
    events = json.loads(troubled("replay", "my run.mcap", "--events", "--at", 79, "--json")[1])
    assert [each["kind"] for each in events] == ["spawned", "collision_began"]
    assert json.loads(troubled("replay", "my run.mcap", "--events", "--until", 60, "--json")[1]) == []
    (line,) = troubled("replay", "my run.mcap", "--commands", "--until", 75)[1].splitlines()
    assert line.startswith("0:01:10      tick 700")
    assert "runner" in line
    assert "FAILED 'runner' was blocked" in troubled("replay", "my run.mcap", "--events")[1]


def test_a_recording_that_needs_code_is_summed_up_and_points_to_python(command):
    sim = Scenario.load("small.yaml").build()
    sim.add_system("wear", lambda sim, state: None, state={})
    with Recorder(sim, "run.mcap"):
        sim.step(20)
    sim.save_snapshot("end.snapshot")
    status, out, err = command("replay", "run.mcap", "--json")
    assert (status, json.loads(out)["end_s"], json.loads(out)["state_hash"], "warning" in err) == (0, 2, None, True)
    for arguments in (["replay", "run.mcap", "--verify"], ["run", "run.mcap"], ["run", "end.snapshot"]):
        status, out, err = command(*arguments)
        assert (status, out, "from Python" in err, "'wear'" in err) == (1, "", True, True)


def test_a_damaged_recording_is_an_error_and_what_comes_before_can_be_reached(command, tmp_path):
    command("run", "warehouse", "--robots", 100, "--duration", 40, "--record", "run.mcap")
    data = bytearray((tmp_path / "run.mcap").read_bytes())
    data[len(data) * 3 // 4] ^= 0xFF
    (tmp_path / "run.mcap").write_bytes(data)
    status, out, err = command("replay", "run.mcap", "--verify", "--json")
    assert (status, json.loads(out)["verified"], err.count("is damaged")) == (1, False, 1)
    early = json.loads(command("replay", "run.mcap", "--at", 0.1, "--json")[1])
    assert early["state_hash"] == hash_after(0.1, "warehouse", robots=100, duration=40)


def test_a_view_is_written_of_a_run_and_of_a_stretch_of_its_recording(command, tmp_path, monkeypatch):
    pytest.importorskip("rerun", reason="The viewer needs the extra `view`.")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    status, out, err = command("run", "small.yaml", "--record", "run.mcap", "--json", "--view")
    assert (status, json.loads(out)["state_hash"]) == (0, hash_after(60))
    assert "there is no screen" in err
    assert "rerun " in err.splitlines()[-1]
    assert command("replay", "run.mcap", "--view", "all.rrd")[0] == 0
    assert command("replay", "run.mcap", "--at", 20, "--until", 22, "--view", "part.rrd")[0] == 0
    live, whole, part = ((tmp_path / f"{name}.rrd").stat().st_size for name in ("fleetsim", "all", "part"))
    assert min(live, whole) > 1.5 * part > 0


def test_without_ros_replay_says_what_is_missing(recorded, monkeypatch):
    # None in sys.modules is Python's own way to say that a module is not there.
    monkeypatch.setitem(sys.modules, "rclpy", None)
    status, _, err = recorded("replay", "run.mcap", "--ros")
    assert (status, "there is no rclpy" in err) == (1, True)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "small.yaml").write_text(SMALL.format(name="depot"))
    sim = Scenario.load(folder / "small.yaml").build()
    with Recorder(sim, folder / "run.mcap"):
        sim.step(round(5 / sim.timestep))
    sim.save_snapshot(folder / "end.snapshot")
    (folder / "torn.snapshot").write_bytes(sim.snapshot()[:-5])
    sim.save_snapshot(folder / "some.delta", base=sim.snapshot())
    (folder / "empty.mcap").touch()
    os.mkfifo(folder / "pipe.mcap")
    Simulation().save_snapshot(folder / "plain.snapshot")
    return folder


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("run small.yaml --record absent/run.mcap", "there is no folder"),
        ("run small.yaml --record small.yaml", "--record would overwrite the scenario"),
        ("run small.yaml --csv new --record new", "would overwrite the file of --csv"),
        ("run small.yaml --record-rate 5", "goes with --record"),
        ("run small.yaml --record new.mcap --record-rate 0", "--record-rate must be"),
        ("run small.yaml --record new.mcap --view absent/new.rrd", "there is no folder"),
        ("run small.yaml --at 1", "--at goes with a recording"),
        ("run run.mcap --record ./run.mcap", "--record would overwrite the recording"),
        ("run run.mcap --seed 1", "--seed cannot change a run that has begun"),
        ("run run.mcap --duration 4", "at 5 s already"),
        ("run run.mcap --at 6", "runs from 0 to 5 s"),
        ("run end.snapshot --at 1", "is a snapshot"),
        ("run torn.snapshot", "snapshot"),
        ("run some.delta", "some.delta is a delta"),
        ("inspect run.mcap", "is a recording, not a world"),
        ("run plain.snapshot", "holds no scenario"),
        ("run absent.mcap", "Cannot read the recording absent.mcap"),
        ("run pipe.mcap", "pipe.mcap"),
        ("replay absent", "Cannot read the recording absent"),
        ("replay empty.mcap", "empty.mcap"),
        ("replay small.yaml", "small.yaml"),
        ("replay end.snapshot", "is a snapshot, not a recording"),
        ("replay run.mcap --at 1:00", "runs from 0 to 5 s"),
        ("replay run.mcap --at 2 --until 1", "--until is before --at"),
        ("replay run.mcap --verify --until 1", "the whole recording"),
        ("replay run.mcap --speed 2", "goes with --ros"),
        ("replay run.mcap --ros --json", "prints no JSON"),
        ("replay run.mcap --repair run.mcap", "would overwrite the recording"),
        ("replay run.mcap --save-snapshot run.mcap", "would overwrite the recording"),
    ],
)
def test_a_slip_is_named_and_touches_no_file(files, monkeypatch, capsys, line, said):
    def contents():
        return {file: file.is_file() and file.read_bytes() for file in files.iterdir()}

    monkeypatch.chdir(files)
    before, status, (out, err) = contents(), main(line.split()), capsys.readouterr()
    assert (status, out, err.count("\n"), contents()) == (1, "", 1, before)
    assert said in err


def test_an_input_that_view_would_swallow_is_named(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["replay", "--view", "run.mcap"])
    assert "If 'run.mcap' is the input, put it before --view" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["soon", "nan", "1:75", "1:75:00", "1:2:3:4", "-1"])
def test_what_is_no_time_is_a_wrong_option(capsys, text):
    with pytest.raises(SystemExit, match="2"):
        main(["replay", "run.mcap", f"--at={text}"])
    assert "is no time" in capsys.readouterr().err
