"""A recording of the first format opens in every later release. Its file is never written again once released."""

import contextlib
import tempfile
from pathlib import Path

import pytest

pytest.importorskip("mcap")

import command_scene

from pybullet_fleet_core import Simulation
from pybullet_fleet_core._recording import commands
from pybullet_fleet_core._recording.replay import Replay
from pybullet_fleet_core._recording.tape import Tape
from pybullet_fleet_core.recording import Recorder, Recording

FILE = Path(__file__).resolve().parent / "data" / "version_1.mcap"


def write(file=FILE):
    """How it was made. The commands hold the paths that they were given, so those are relative."""
    file.unlink(missing_ok=True)
    sim = Simulation()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), Recorder(sim, file, rate=5, delta_period=2):
        for _ in command_scene.give_every_command(sim, Path()):
            sim.step(4)


@pytest.fixture(scope="module")
def recording():
    with Recording(FILE) as opened:
        yield opened


def test_its_events_and_commands_are_read(recording):
    assert (recording.start, recording.end, recording.complete, recording.damage) == (0, 8.8, True, "")
    given = list(recording.commands())
    assert (len(given), len({entry["command"] for entry in given})) == (80, 57)
    assert [entry for entry in given if entry["command"] == "Agent.stalled"] == [
        {
            "time": 2.0,
            "tick": 12,
            "command": "Agent.stalled",
            "arguments": {"target": {"$": "object", "name": "one"}, "stalled": True},
        }
    ]
    # Twenty carts were told at 1.2 s to wait for 0.3 s.
    assert [
        (each["names"], each["action"]["kind"], each["action"]["status"]) for each in recording.events(1.5, 1.5)
    ] == [([f"cart_{index}"], "wait", "SUCCEEDED") for index in range(20)]


def test_it_plays_from_start_to_end(recording):
    playback, shown, heard = recording.playback(), {}, []
    for kind in ("collision_began", "restored", "action_ended"):
        playback.on_event(kind, heard.append)
    while not recording.is_over(playback):
        playback.step()
        shown[recording.time_of(playback)] = playback.tick, playback["one"].pose.position[1], len(playback.robots)
    # It set off at 0.4 s with 1 m/s², and at 1.6 s the snapshot of 0.8 s was restored.
    for time, tick in {0.6: 6, 1.0: 10, 1.2: 12, 1.6: 8, 1.8: 10}.items():
        assert shown[time] == (tick, pytest.approx((tick / 10 - 0.4) ** 2 / 2), 22)
    assert [(each.kind, each.names) for each in heard if not each.action] == [
        ("collision_began", ("twö", "wedge_0")),
        ("restored", ()),
    ]
    assert (playback.tick, "cart_1" in playback, "cart_2" in playback) == (80, True, False)
    assert recording.playback(4.4)["arm_0"].joint_positions["waist"] == 0.1


def test_a_run_goes_on_from_it(recording):
    sim = recording.simulation(1.6)
    sim.step(6)
    assert sim["one"].pose.position == pytest.approx((0, 1.0**2 / 2, 0.1))


def test_each_of_its_commands_can_still_be_given(recording, monkeypatch):
    """Unlike `verify`, this goes on after a difference, since another build may round otherwise."""
    repeat, accepted = commands.repeat, []

    def noting(sim, entry, model_of):
        repeat(sim, entry, model_of)
        accepted.append(entry)

    monkeypatch.setattr(commands, "repeat", noting)
    tape = Tape(recording._reader, None)
    replay = Replay(tape, None, 1, command_scene.SYSTEMS)
    for message in tape.messages:
        replay.take(message)
    assert accepted == [entry for entry in recording.commands() if "by_snapshot" not in entry]
    assert replay.release()["tote_2"].pose.position[:2] == pytest.approx(
        recording.playback(8.8)["tote_2"].pose.position[:2]
    )
