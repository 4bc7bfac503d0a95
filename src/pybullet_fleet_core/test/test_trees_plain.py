"""Trees in the form that a scenario file holds."""

import json
import runpy
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml
from test_manual import run_examples
from tree_scenes import finish, lone_robot

from pybullet_fleet_core import ErrorCode, Pose, Simulation, trees
from pybullet_fleet_core.traffic import LaneGraph

SCHEMA = json.loads((files("pybullet_fleet_core") / "data" / "tree.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)

EVERY_KIND = """
- sequence: [{selector: [{reactive_sequence: [{reactive_selector: [{wait: 1}]}]}]}]
- parallel: [{race: [{not: {optional: {until: {once: {timer: $pause}}}}}]}]
- repeat: {do: {retry: {times: 2.0, do: {timeout: {seconds: $limit, do: {charge: null}}}}}}
- move: {path: [[1, 2], [$x, 2, 0], $corner], yaw: 1, reverse: true, max_speed: 1, blocked_timeout: 5, name: out}
- go_to: {place: $$5, yaw: 1, max_speed: 1, blocked_timeout: 5}
- pick: {item: tote, link: tool, reach: 1}
- drop: {item: tote, at: [1, 2, 3], reach: 1}
- drop:
- joints: {name: 1, lift: $height}
- trajectory: {names: [a], times: [1, 2], positions: [[0], [1]]}
- reach: {target: [1, 2, 3], link: tool}
- battery_below: 0.2
- battery_at_least: {level: 1}
- holding:
- at: {place: [1, 2], within: 1}
- value: {key: n, equals: [1], differs: null, below: 1, above: $m, at_least: 0, at_most: 1}
- set: {key: /n, value: {any: [thing]}}
- increase: {key: n, by: -1}
"""


def test_the_schema_and_the_reader_know_the_same_kinds_and_settings():
    spec = yaml.safe_load(EVERY_KIND)
    VALIDATOR.check_schema(SCHEMA)
    VALIDATOR.validate(spec)
    trees.from_spec(spec)
    assert all(f"{kind}:" in EVERY_KIND for kind in SCHEMA["$defs"]["tree"]["properties"])


@pytest.mark.parametrize(
    ("text", "path", "words"),
    [
        ("[{wait: 1}, {goto: a}]", (1, "goto"), "Did you mean 'go_to'"),
        ("{selector: [{go_to: {plaec: a}}]}", ("selector", 0, "go_to", "plaec"), "Did you mean 'place'"),
        ("{repeat: {do: [{wait: -1}]}}", ("repeat", "do", 0, "wait"), "seconds must be"),
        ("{repeat: {times: 0, do: {wait: 1}}}", ("repeat", "times"), "at least 1"),
        ("{retry: {do: {wait: 1}}}", ("retry",), "'times' is missing"),
        ("{timeout: 3}", ("timeout",), "has the keys"),
        ("{not: {wait: 1, timer: 1}}", ("not",), "one key"),
        ("{race: []}", ("race",), "one node or more"),
        ("[wait]", (0,), "one key"),
        ("{wait: null}", ("wait",), "'seconds' is missing"),
        ("{move: [1, 2]}", ("move",), r"\[x, y\]"),
        ("{battery_below: 20}", ("battery_below",), "from 0 to 1"),
        ("{value: $n}", ("value",), "without"),
        ("{set: n}", ("set",), "'value' is missing"),
    ],
)
def test_a_mistake_is_refused_by_both_and_the_error_leads_to_it(text, path, words):
    spec = yaml.safe_load(text)
    assert not VALIDATOR.is_valid(spec)
    with pytest.raises(trees.SpecError, match=words) as raised:
        trees.from_spec(spec)
    assert raised.value.path == path


@pytest.mark.parametrize("text", ["&a [*a]", "&a {not: *a}", "{set: {key: n, value: &a [*a, *a]}}"])
def test_a_tree_or_a_value_that_holds_itself_is_refused(text):
    with pytest.raises(trees.SpecError, match="holds itself"):
        trees.from_spec(yaml.safe_load(text))


def test_places_are_checked_on_attaching_and_reached_along_the_lanes():
    sim, robot = lone_robot("diff_robot")
    sim.traffic.add_graph(LaneGraph.grid(3, 3, 2.0), [robot])
    with pytest.raises(trees.SpecError, match=r"tree\[1\]\.at: There is no place called '2-2'"):
        trees.attach(robot, [{"go_to": "2_2"}, {"at": "2-2"}])
    tree = trees.attach(
        robot, [{"not": {"at": "$goal"}}, {"go_to": "$goal"}, {"at": "2_2"}], blackboard={"goal": "2_2"}
    )
    assert finish(sim, tree) == "SUCCESS"
    assert robot.distance_driven == pytest.approx(8, abs=0.01)


def test_a_guard_notices_that_the_cargo_is_gone():
    sim, robot = lone_robot()
    (tote,) = sim.add_objects("tote", [Pose.from_xyz(-0.8, 0)])
    carry = {"reactive_sequence": [{"holding": tote.name}, {"move": [[500, 0]]}]}
    tree = trees.attach(robot, [{"not": {"holding": None}}, {"pick": tote.name}, carry])
    sim.step(60)
    assert (tote.carrier, tree.ticks) == (robot, 2)
    tote.remove()
    sim.step()
    assert (tree.status.name, robot.actions) == ("FAILURE", [])
    tree = trees.attach(robot, trees.Pick(tote))
    assert (finish(sim, tree), tree.error_code) == ("FAILURE", ErrorCode.UNKNOWN_NAME)


def test_an_arm_moves_its_joints_and_takes_a_tote_from_one_place_to_another_across_a_fork():
    sim = Simulation()
    (arm,) = sim.spawn("arm", [Pose()], names=["arm"])
    sim.add_objects("tote", [Pose.from_xyz(0.6, 0)], names=["tote"])
    joint = next(iter(arm.joint_positions))
    with pytest.raises(trees.SpecError, match="no_such"):
        trees.attach(arm, {"joints": {"no_such": 1}})
    steps = [
        {"joints": {joint: "$angle"}},
        {"trajectory": {"names": [joint], "times": [1, 2], "positions": [[0.1], [0]]}},
        {"reach": [0.5, 0, 0.6]},
        {"pick": "tote"},
        {"drop": {"at": [0, 0.6]}},
    ]
    tree = trees.attach(arm, steps, blackboard={"angle": 0.3})
    sim.step(15)
    fork = sim.fork()
    assert (finish(sim, tree), tree.error_msg) == ("SUCCESS", "")
    assert sim["tote"].pose.position == pytest.approx((0, 0.6, 0), abs=0.01)
    fork.step(sim.tick - fork.tick)
    assert fork.state_hash() == sim.state_hash()


def test_the_examples_of_the_page_on_trees_run():
    assert run_examples("trees.md")["copy"].collision_count == 0


def test_the_example_of_a_custom_tree_patrols_and_recharges(capsys):
    example = Path(__file__).resolve().parents[3] / "examples" / "custom_tree.py"
    if not example.exists():
        pytest.skip("the tests are not in a checkout of the repository")
    names = runpy.run_path(str(example), run_name="__main__")
    board = names["tree"].blackboard
    assert board["charges"] >= 1
    assert board["visits"] >= 10
    assert "the same state: True" in capsys.readouterr().out
