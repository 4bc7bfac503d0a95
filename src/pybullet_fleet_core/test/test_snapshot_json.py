import base64
import json
import runpy
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
from full_scene import SYSTEMS, drive, full_scene
from scenes import ARM, CRANE, at, go, robot
from test_manual import run_examples

from pybullet_fleet_core import Agent, Simulation, snapshots
from pybullet_fleet_core.errors import InvalidValueError, SnapshotError
from pybullet_fleet_core.recording import Recorder, Recording

DATA = Path(__file__).parent / "data"
SCHEMA = json.loads((files("pybullet_fleet_core") / "data" / "snapshot.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
KINDS = {"GoTo": "go_to", "Joint": "joints"}


class Mirror:
    """All that another program needs, with no code of ours."""

    id = state = None

    def take(self, text):
        document = json.loads(text, parse_constant=pytest.fail)
        assert document.get("base", self.id) == self.id
        self.state = self.merged(self.state if "base" in document else {}, document["state"])
        self.id = document["id"]
        return document

    def merged(self, target, patch):
        if not isinstance(patch, dict):
            return patch
        target = target if isinstance(target, dict) else {}
        changed = {key: self.merged(target.get(key), value) for key, value in patch.items()}
        return {key: value for key, value in (target | changed).items() if value is not None}


def seen_of(sim, item, components):
    seen = {
        "model": item.model_name,
        "robot": isinstance(item, Agent),
        "collision_mode": item.collision_mode,
        "position": list(item.pose.position),
        "orientation": list(item.pose.orientation),
        "joints": item.joint_positions or None,
        "carrier": item.carrier and item.carrier.name,
        "components": {name: sim.group([item]).get(name)[0].tolist() for name in components} or None,
    }
    if seen["robot"]:
        seen |= {name: getattr(item, name) for name in ("angular_velocity", "stalled", "charge", "blocked_by")}
        seen["velocity"] = list(item.velocity)
        for action in item.actions[:1]:
            kind = type(action).__name__.removesuffix("Action")
            seen["action"] = {"id": action.id, "kind": KINDS.get(kind, kind.lower()), "status": action.status.name}
    return {key: value for key, value in seen.items() if value is not None}


def seen(sim, components=()):
    """The state, as the Python interface tells it."""
    return {
        "tick": sim.tick,
        "time": sim.time,
        "timestep": sim.timestep,
        "collisions": sorted(map(list, sim.collisions)),
        "objects": {item.name: seen_of(sim, item, components) for item in sim.objects},
        "doors": {name: {"state": door.state.name, "jammed": door.jammed} for name, door in sim.site.doors.items()},
        "lifts": {
            name: lift.state._asdict()
            | {"doors": lift.state.doors.name, "motion": lift.state.motion.name, "elevation": lift.elevation}
            for name, lift in sim.site.lifts.items()
        },
    }


def test_a_mirror_that_applies_each_delta_sees_what_python_sees():
    sim, mirror, members = full_scene(), Mirror(), set()
    feed, start = snapshots.JsonFeed(sim), sim.snapshot()
    VALIDATOR.validate(mirror.take(feed.full()))
    for step in range(1, 241):
        sim.restore(start) if step == 220 else drive(sim, 1)
        document = mirror.take(feed.delta())
        members.update(key for changes in document["state"].get("objects", {}).values() for key in changes or ())
        if step % 6 == 0:
            assert mirror.state == seen(sim, ["wear"])
        if step % 44 == 0:
            VALIDATOR.validate(document)
    assert members == SCHEMA["$defs"]["object"]["properties"].keys()
    assert json.loads(snapshots.JsonFeed(sim).full()) == {
        "format": "fleetsim-snapshot",
        "version": 1,
        "id": mirror.id,
        "state": mirror.state,
    }


def test_a_mirror_follows_a_name_from_one_kind_of_object_to_another_and_a_world_that_empties():
    sim, mirror = Simulation(), Mirror()
    feed, empty = snapshots.JsonFeed(sim), sim.snapshot()
    mirror.take(feed.full())

    def check(*components):
        VALIDATOR.validate(mirror.take(feed.delta()))
        assert mirror.state == seen(sim, components)

    check()
    go(robot(sim, 'ünï "x"', at(0, 0), ARM), at(1, 0))
    sim.site.add_door("door", at(5, 5))
    check()
    plain = sim.snapshot()
    sim.add_component("colour", [1, 2, 3])
    sim['ünï "x"'].remove()
    robot(sim, 'ünï "x"', at(0, 0), CRANE)
    check("colour")
    sim['ünï "x"'].remove()
    sim.add_object("box", name='ünï "x"')
    check("colour")
    for data in (plain, empty):
        sim.restore(data)
        check()


def test_a_feed_follows_a_playback(tmp_path):
    pytest.importorskip("mcap")
    sim, mirror = Simulation(), Mirror()
    go(robot(sim, "a", at(0, 0)), at(9, 0))
    with Recorder(sim, tmp_path / "run.mcap"):
        sim.step(20)
    with Recording(tmp_path / "run.mcap") as recording:
        playback = recording.playback()
        feed = snapshots.JsonFeed(playback)
        mirror.take(feed.full())
        playback.step(10)
        mirror.take(feed.delta())
    assert (mirror.state["time"], mirror.state["objects"]["a"]["position"]) == (1, pytest.approx([0.5, 0, 0.1]))


def test_a_delta_holds_only_what_changed():
    sim = Simulation()
    robots = sim.spawn_grid("cube", 1000)
    feed = snapshots.JsonFeed(sim)
    still = json.loads(feed.delta())
    assert (still["state"], still["base"]) == ({}, still["id"])
    robots[7].set_pose(at(-1, -2))
    robots[8].remove()
    moved = json.loads(feed.delta())
    assert moved["state"] == {"objects": {"cube_7": {"position": [-1, -2, 0.1]}, "cube_8": None}}
    assert moved["base"] == still["id"] != moved["id"]


def test_the_schema_tells_a_full_document_from_a_delta(saved):
    base, full = saved
    delta = json.loads(snapshots.to_json(full, base))
    whole = json.loads(snapshots.to_json(full))
    assert VALIDATOR.is_valid(delta)
    assert VALIDATOR.is_valid(whole)
    del delta["base"]
    whole["state"]["objects"]["arm"]["carrier"] = None
    assert not VALIDATOR.is_valid(delta)
    assert not VALIDATOR.is_valid(whole)


@pytest.fixture(scope="module")
def saved():
    sim = full_scene()
    drive(sim, 20)
    base = sim.snapshot()
    drive(sim, 20)
    return base, sim.snapshot()


def test_snapshots_and_deltas_come_back_from_json_exactly(saved):
    base, full = saved
    sim, mirror = Simulation.from_snapshot(full, systems=SYSTEMS), Mirror()
    assert snapshots.from_json(snapshots.to_json(full)) == full
    for data in (full, sim.snapshot(base)):
        text = snapshots.to_json(data, base)
        assert snapshots.from_json(text, base) == full
        mirror.take(snapshots.to_json(base))
        mirror.take(text)
        assert mirror.state == seen(sim, ["wear"])
        for wrong, message in ((None, "nothing without it"), (full, "but the base given")):
            with pytest.raises(SnapshotError, match=message):
                snapshots.from_json(text, wrong)


def test_a_document_comes_back_after_another_program_has_saved_it_its_own_way(saved):
    def number(text):
        return int(float(text)) if float(text).is_integer() else float(text)

    document = json.loads(snapshots.to_json(saved[1]), parse_float=number)
    text = json.dumps(document, indent=2, sort_keys=True).replace("\n", "\r\n")
    for form in (document, "\ufeff" + text, text.encode("utf-8-sig"), text.encode("utf-16")):
        assert snapshots.from_json(form) == saved[1]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d["state"]["objects"]["idler"].update(position=[61, 20, 0]), r"idler.position\[0\] is 61, but 60.0"),
        (lambda d: d["state"]["objects"]["idler"].update(stalled=0), "idler.stalled is 0, but False"),
        (lambda d: d["state"]["objects"].pop("arm"), "state.objects.arm is absent"),
        (lambda d: d["state"]["objects"].update({"a b": {}}), r"state.objects\['a b'\] is {}, but absent"),
        (lambda d: d["state"].update(tick=0), "state.tick is 0, but 40"),
        (lambda d: d.update(exact=d["exact"][:-41]), "truncated"),
        (lambda d: d.update(exact=d["exact"][:-40]), "truncated"),
        (lambda d: d.update(exact=None), "'exact' is truncated or altered"),
        (lambda d: d.update(exact=base64.b64encode(b"hello").decode()), "not a snapshot"),
        (lambda d: d.pop("exact"), "mirrored but not restored"),
        (lambda d: d.update(version=2), "version 2.*newer release"),
        (lambda d: d.pop("format"), "not a snapshot's JSON form"),
    ],
)
def test_an_edited_document_is_refused_with_the_place(saved, edit, message):
    document = json.loads(snapshots.to_json(saved[1]))
    edit(document)
    with pytest.raises(SnapshotError, match=message):
        snapshots.from_json(json.dumps(document))


def test_what_is_no_document_is_refused(saved):
    text = snapshots.to_json(saved[1])
    for bad in ("", text[:-1], text[:999], "[" * 100_000, saved[1], "[]"):
        with pytest.raises(SnapshotError, match=r"cannot be read as JSON|must be a JSON object"):
            snapshots.from_json(bad)
    for call in (snapshots.from_json, snapshots.to_json, snapshots.JsonFeed):
        with pytest.raises(InvalidValueError, match="got"):
            call(Path("saved.json"))


def test_a_document_of_version_1_opens():
    """The file is never written again. It is the JSON form of the snapshot of format 1."""
    text = (DATA / "version_1.snapshot.json").read_text()
    VALIDATOR.validate(json.loads(text))
    assert snapshots.from_json(text) == (DATA / "format_1.snapshot").read_bytes()


def test_the_examples_of_the_snapshots_page_do_what_they_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples("snapshots.md")["sim"]["crate"].pose.position == (2, 5, 0.5)


def test_the_example_of_a_digital_twin_mirrors_and_drives(capsys):
    example = Path(__file__).resolve().parents[3] / "examples" / "digital_twin.py"
    if not example.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    names = runpy.run_path(str(example), run_name="__main__")
    assert names["twin"].state == seen(names["sim"])
    assert names["sim"].collision_count == 0
    assert names["robot"].pose.position == pytest.approx((8, 0, 0))
    assert "The robot gave way to the forklift" in capsys.readouterr().out
