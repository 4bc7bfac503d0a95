"""Reading a scenario: what it may say, and how what it may not say is reported."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from scenario_files import COURIERS, LIFTERS, STORE, YARD, assert_sound, write
from test_manual import run_examples

import pybullet_fleet_core
from pybullet_fleet_core import FleetError
from pybullet_fleet_core.scenario import Scenario

DELIVERY = YARD["orders"][0]
SCHEMA = json.loads((Path(pybullet_fleet_core.__file__).parent / "data" / "scenario.schema.json").read_text())


def keys_of(schema):
    for key, part in schema.get("properties", {}).items():
        yield key, part
        yield from keys_of(part.get("items", part))


def test_the_schema_is_valid_and_describes_every_key():
    Draft7Validator.check_schema(SCHEMA)
    for key, part in keys_of(SCHEMA):
        assert part["description"], key
        if "default" in part:
            Draft7Validator(part).validate(part["default"])


def manual():
    page = Path(__file__).resolve().parents[3] / "docs" / "scenarios.md"
    if not page.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    return page.read_text(encoding="utf-8")


def test_the_manual_names_every_key():
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual()))))
    assert {key for key, _ in keys_of(SCHEMA)} - named == set()


def test_a_file_of_the_first_version_runs():
    results = Scenario.load(Path(__file__).parent / "data" / "version_1.scenario.yaml").run()
    assert_sound(results)
    assert (results.scenario, results.seed, results.duration_s, results.robots) == ("first", 7, 240, 5)
    done = {fleet: sum(r.tasks_done for r in results.per_robot if r.fleet == fleet) for fleet in ("lifter", "courier")}
    assert min(done.values()) >= 2
    assert results.per_robot[-1].distance_m == pytest.approx(6, abs=0.01)


def delivery(**changes):
    return {"orders": [{key: value for key, value in (DELIVERY | changes).items() if value is not None}]}


def fleet(**changes):
    return {"fleets": [{key: value for key, value in (COURIERS | changes).items() if value is not None}]}


def fault(**keys):
    return {"faults": [{"at": 1, **keys}]}


def floor(**keys):
    return {"world": {"goods_to_person": keys}}


BELT = {"name": "belt", "start": [0, -3, 0.5], "end": [2, -3, 0.5]}
CRATE = {"name": "crate", "shape": "box", "position": [0, 0, 0.5]}


@pytest.mark.parametrize(
    ("base", "changes", "line", "words"),
    [
        (YARD, {"version": 2, "weather": "rain"}, "version: 2", "reads versions up to 1"),
        (YARD, {"setings": {}}, "setings", "'settings'"),
        (YARD, {"dispatch": {"rule": "neerest"}}, "neerest", "'nearest'"),
        (YARD, {"charging": {"below": 0.9}}, "charging", "'until' must be more than 'below'"),
        (YARD, {"world": {"file": "nowhere.world"}}, "nowhere", "nowhere.world"),
        (YARD, {"world": {"nav_graphs": ["nowhere.yaml"]}}, "nowhere", "nowhere.yaml"),
        (YARD, {"world": YARD["world"] | STORE["world"]}, "goods_to_person", "exactly one of"),
        (YARD, fleet(model="dif_robot"), "dif_robot", "diff_robot"),
        (YARD, fleet(start=["0_0", "5_33"]), "5_33", "5_3"),
        (YARD, fleet(start=["0_0", "0_0"]), "start", "'courier_0' and 'courier_1'"),
        (YARD, fleet(start=None), "name: courier", "needs 'count' or 'start'"),
        (YARD, fleet(start=None, count=25), "count", "room to start 24"),
        (YARD, fleet(count=3), "start", "3 robots need as many starts"),
        (YARD, fleet(model="arm"), "name: courier", "fixed to the floor"),
        (YARD, fleet(graph=1), "graph", "has only 1"),
        (YARD, fleet(model=None, start=None, robots=["rover"]), "rover", "no robot in the world called 'rover'"),
        (YARD, fleet(model="cube", battery={"initial": 0.5}), "battery", "has no battery"),
        (YARD, fleet(tree=[{"wait": 1}]), "kind", "'courier' runs a tree"),
        (YARD, fleet(tree=[{"go_to": "5_33"}]) | {"orders": []}, "5_33", "5_3"),
        (YARD, {"fleets": [COURIERS, dict(COURIERS)]}, "name: courier", "already"),
        (YARD, delivery(to="5_00"), "5_00", "5_0"),
        (YARD, delivery(to="2_0"), "kind", "two different places"),
        (YARD, delivery(per_hour=5), "per_hour", "exactly one of"),
        (YARD, delivery(at=None), "kind", "has none"),
        (YARD, delivery(at=None, per_hour=5, start=9, end=3), "end", "after its start"),
        (YARD, delivery(fleet="curier"), "curier", "courier"),
        (YARD, delivery(item="toet"), "toet", "tote"),
        (YARD, delivery(kind="goods_to_person"), "kind", "needs racks and stations"),
        (YARD, {"equipment": {"chargers": ["9_*"]}}, "9_*", "no place called"),
        (YARD, {"equipment": {"racks": ["2_0"]}}, "from", "a rack stands on '2_0'"),
        (YARD, {"equipment": {"objects": [CRATE]}}, "start", "'courier_0' and 'crate' touch"),
        (YARD, {"equipment": {"conveyors": [BELT | {"feeds": "blet"}]}}, "blet", "belt"),
        (YARD, fault(kind="robot_stall", target="courier_2"), "courier_2", "courier_1"),
        (YARD, fault(kind="door_jam", target="gate"), "gate", "no door called 'gate'"),
        (YARD, fault(kind="battery_set", target="courier_0"), "at: 1", "needs the key 'level'"),
        (YARD, fault(kind="robot_stall", target="courier_0", level=1), "level", "only battery_set"),
        (STORE, {"fleets": [LIFTERS | {"count": 16}]}, "columns", "room for 15 robots"),
        (STORE, {"fleets": [LIFTERS | {"model": "cube"}]}, "kind", "cannot lift"),
        (STORE, floor(columns=2, rows=1, stations=3), "stations", "room for 2 stations"),
        (STORE, floor(columns=2, rows=1, chargers=16), "chargers", "none for a rack"),
        (STORE, floor(columns=300, rows=300, block_length=20), "goods_to_person", "too large"),
        (STORE, floor(columns=2), "", "rows"),
    ],
)
def test_a_fault_in_the_file_gives_its_line_and_its_cause(tmp_path, base, changes, line, words):
    path = write(tmp_path, base, **changes)
    with pytest.raises(FleetError) as caught:
        Scenario.load(path)
    number, message = str(caught.value).removeprefix(f"{path}:").split(": ", 1)
    assert line in path.read_text().splitlines()[int(number) - 1]
    assert words in message


def test_an_unknown_scenario_lists_the_built_in_ones():
    with pytest.raises(FleetError, match="fixed_warehouse, physics_yard, warehouse"):
        Scenario.load("wherehouse")


@pytest.mark.parametrize("option", [{"robots": 0}, {"duration": -1}, {"seed": 0.5}, {"collision_response": "bounce"}])
def test_a_bad_option_is_refused_by_name(option):
    with pytest.raises(FleetError, match=f"^{next(iter(option))} must be"):
        Scenario.load("warehouse", **option)


def test_the_number_of_robots_is_shared_among_the_fleets_with_a_count(tmp_path):
    counted = [{"name": name, "model": "omni_robot", "count": count} for name, count in (("many", 3), ("few", 1))]
    path = write(tmp_path, YARD, fleets=[*counted, COURIERS])
    for robots, sizes in ((4, [1, 1, 2]), (10, [6, 2, 2]), (19, [13, 4, 2])):
        names = [robot.name for robot in Scenario.load(path, robots=robots).build().robots]
        assert [sum(name.startswith(fleet) for name in names) for fleet in ("many", "few", "courier")] == sizes
    with pytest.raises(FleetError, match="at least 4 robots, not 3"):
        Scenario.load(path, robots=3)
    with pytest.raises(FleetError, match="no fleet has a 'count'"):
        Scenario.load(write(tmp_path, YARD), robots=3)


def test_a_place_that_cannot_be_left_again_is_refused(tmp_path):
    vertices = [[x, 0, {"name": name}] for x, name in ((0, "a"), (3, "b"), (6, "trap"))]
    lanes = [[0, 1, {}], [1, 0, {}], [1, 2, {}]]
    (tmp_path / "lanes.yaml").write_text(json.dumps({"levels": {"L1": {"vertices": vertices, "lanes": lanes}}}))
    changes = {"world": {"nav_graphs": ["lanes.yaml"]}, **fleet(start=["a"]), **delivery(**{"from": "b", "to": "trap"})}
    with pytest.raises(FleetError, match="no lanes take 'courier' to 'trap' and back"):
        Scenario.load(write(tmp_path, YARD, **changes))


def test_paths_are_relative_to_the_file_and_the_scenario_outlives_them(tmp_path):
    box = '<link name="a"><collision><geometry><box size="0.2 0.2 0.2"/></geometry></collision></link>'
    (tmp_path / "parcel.urdf").write_text(f'<robot name="parcel">{box}</robot>')
    scenario = Scenario.load(write(tmp_path, YARD, **delivery(item="parcel.urdf")), duration=30)
    for file in tmp_path.iterdir():
        file.unlink()
    results = scenario.run()
    assert_sound(results)
    assert results.tasks_done == 1


def test_the_examples_of_the_manual_run(tmp_path):
    assert run_examples("scenarios.md")["results"].tasks_done > 0
    (text,) = re.findall(r"```yaml\n(.*?)```", manual(), re.DOTALL)
    (tmp_path / "first.yaml").write_text(text)
    assert Scenario.load(tmp_path / "first.yaml", duration=90).run().tasks_done > 0
