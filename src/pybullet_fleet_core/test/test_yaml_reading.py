"""YAML as people write it, and what they are told when it is wrong."""

import json
import random
import subprocess
import sys

import pytest
import yaml

from pybullet_fleet_core import FleetError
from pybullet_fleet_core._models.yaml_files import read_yaml
from pybullet_fleet_core._scenarios.reading import load_schema, read_document


def record(required=(), **properties):
    return {"type": "object", "additionalProperties": False, "required": list(required), "properties": properties}


TEXT, NUMBER, TREE = {"type": "string"}, {"type": "number"}, {"$ref": "#/definitions/tree"}
SCHEMA = record(
    name=TEXT,
    timestep={"type": "number", "exclusiveMinimum": 0},
    robots={"type": "integer", "minimum": 1},
    strict={"type": "boolean"},
    response={"type": "string", "enum": ["stop", "report", "off"]},
    at={"anyOf": [TEXT, {"type": "array", "items": NUMBER, "minItems": 2}]},
    fleets={"type": "array", "items": record(["model"], model=TEXT, count={"type": "integer"}, max_speed=NUMBER)},
    places={"type": "object", "additionalProperties": TEXT},
    fault={
        "oneOf": [
            record(["kind", "door"], kind={"const": "jam"}, door=TEXT),
            record(["kind", "robot"], kind={"const": "breakdown"}, robot=TEXT, seconds=NUMBER),
        ]
    },
    tree=TREE,
) | {
    "patternProperties": {"^x-": {}},
    "definitions": {
        "tree": {
            "oneOf": [
                {"enum": ["charge", "drop"]},
                record(["sequence"], sequence={"type": "array", "items": TREE}, name=TEXT),
                record(["go_to"], go_to=TEXT, name=TEXT),
                record(["wait"], wait={"type": "number", "minimum": 0}, name=TEXT),
            ]
        }
    },
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "s.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_document(tmp_path / "s.yaml", SCHEMA)

    return read


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("timestep: 1e-2", {"timestep": 0.01}),
        ("timestep: 2", {"timestep": 2.0}),
        ("timestep: +.5E1", {"timestep": 5.0}),
        ("robots: 50.0", {"robots": 50}),
        ("robots: 1e3", {"robots": 1000}),
        ("robots: 1_000", {"robots": 1000}),
        ("robots: 010", {"robots": 10}),
        ("strict: no", {"strict": False}),
        ("response: off", {"response": "off"}),
        ("name: !!str 5", {"name": "5"}),
        ("at: [1, 2e0]", {"at": [1.0, 2.0]}),
        ("places: {007: on, no: 1.10}", {"places": {"007": "on", "no": "1.10"}}),
        ("x-n: &n 07\nname: *n\nrobots: *n", {"x-n": 7, "name": "07", "robots": 7}),
        ("tree: {sequence: [{go_to: 1_2}, {wait: 3}]}", {"tree": {"sequence": [{"go_to": "1_2"}, {"wait": 3.0}]}}),
        ("fleets:\n# - model: a\nplaces:", {"fleets": [], "places": {}}),
        ("fleets:\n\xa0\xa0-\xa0model:\xa0a\xa0b", {"fleets": [{"model": "a\xa0b"}]}),
        ("---\nname: a\n---\n", {"name": "a"}),
    ],
)
def test_a_value_is_read_as_the_schema_says_it_is_meant(read, text, meant):
    assert repr(read(text).data) == repr(meant)


@pytest.mark.parametrize(
    "name", ["no", "on", "True", "007", "12:30", "1.10", "0x1F", "3e456", "2026-01-02", "=", "1_0"]
)
def test_a_name_stays_as_it_is_written(read, name):
    assert read(f"name: {name}\nat: {name}").data == {"name": name, "at": name}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_editor_that_saved_the_file_does_not_matter(read, encoding, newline):
    document = read("name: Größe\n\nrobots: 5\n".replace("\n", newline).encode(encoding))
    assert document.data == {"name": "Größe", "robots": 5}
    assert document.where(["robots"]) == f"{document.path}:3"


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("name: a\nrobtos: 5", 2, "unknown key 'robtos'. Did you mean 'robots'?"),
        ("fleets:\n- count: 2\n  modle: a", 3, "unknown key 'modle' in fleets[0]. Did you mean 'model'?"),
        ("fleets:\n- model: a\n  Speed: 2", 3, "Did you mean 'max_speed'?"),
        ("fleets:\n- model: a\n- count: 2", 3, "fleets[1] lacks the key 'model'."),
        ("fleets:\n- model: a\n  robots: 2", 3, "It belongs beside 'fleets', not under it."),
        ("fault: {kind: jam, door: d}\nseconds: 2", 2, "It belongs under 'fault'."),
        ("'robots ': 2", 1, "unknown key 'robots '. Did you mean 'robots'?"),
        ("timestep: 100 ms", 1, "not '100 ms'. Write the number alone: times are in seconds"),
        ("timestep: 1:00:00", 1, "Times are in seconds from the start."),
        ("timestep: 80%", 1, "Write 0.8."),
        ("fleets:\n  model: a", 1, "Start each entry with '- '."),
        ("fleets: a", 1, "Put it in [ ]"),
        ("fleets: [1_1]", 1, "not 1_1."),
        ("name: *_1", 1, "starts with * goes in quotes"),
        ("name: *", 1, "starts with * goes in quotes"),
        ("nmae: a", 1, "Did you mean 'name'?"),
        ("fleets: [{model:a}]", 1, "A colon needs a space after it."),
        ("response: reprot", 1, "must be 'stop', 'report' or 'off', not 'reprot'. Did you mean 'report'?"),
        ("robots: 2.5", 1, "robots must be a whole number, not 2.5."),
        ("robots: yes", 1, "robots must be a whole number, not yes."),
        ("robots: 0\nnmae: a", 1, "robots must be at least 1, not 0."),
        ("robots: '5'", 1, "Write it without quotes."),
        ("robots:", 1, "robots has no value."),
        ("timestep: 0,1", 1, "a point before its decimals"),
        ("timestep: 12:30", 1, "must be a number, not '12:30'"),
        ("timestep: 1e999", 1, "must be a number, not '1e999'"),
        ("timestep: " + "9" * 5000, 1, "must be a number"),
        ("timestep: NaN", 1, "must be a number, not 'NaN'"),
        ("at: {x: 1}", 1, "at must be text or a list, not a mapping."),
        ("at: [1]", 1, "at must have at least 2 items, and has 1."),
        ("at:\n- 1\n- north", 3, "at[1] must be a number, not 'north'."),
        ("- name: a", 1, "the top level must be a mapping"),
        ("fault:\n  robot: r\n  kind: brakedown", 3, "Did you mean 'breakdown'?"),
        ("fault:\n  kind: breakdown\n  robot: r\n  secs: 3", 4, "Did you mean 'seconds'?"),
        ("fault:\n  kind: jam", 1, "fault lacks the key 'door'."),
        ("fault:\n  knid: jam\n  door: d", 2, "Did you mean 'kind'?"),
        (
            "tree:\n  sequence:\n  - drop\n  - sequence:\n    - goto: a",
            5,
            "sequence[1].sequence[0]. Did you mean 'go_to'?",
        ),
        ("tree:\n  sequence:\n  - name: n\n    wait: -1", 4, "tree.sequence[0].wait must be at least 0, not -1."),
        ("tree:\n  sequence:\n  - chrage", 3, "Did you mean 'charge'?"),
        ("tree: {name: n}", 1, "tree lacks the key 'sequence', 'go_to' or 'wait'."),
        ("x-base: &base\n  model: a\n  cuont: 2\nfleets:\n- <<: *base", 3, "in fleets[0]. Did you mean 'count'?"),
        ("x-base: &base {model: a, count: 2}\nfleets:\n- <<: *base\n  count: many", 4, "not 'many'"),
        ("name: a\nrobots: 1\nname: b", 3, "the key 'name' stands twice. The first is on line 1."),
        ("fleets:\n\t- model: a", 2, "indented with a tab"),
        ("fleets:\n  - model: a\n\tcount: 1", 3, "indented with a tab"),
        ("name: a\ntimestep: .nan", 2, "not a finite number"),
        ("x-free: [-.inf]", 1, "not a finite number"),
        ("name: a\nat: !include b.yaml", 2, "the tag '!include' is not supported"),
        ("name: !!python/object/apply:print [a]", 1, "is not supported"),
        ("robots: !!int many", 1, "does not fit its tag"),
        ("```yaml\nname: a\n```", 1, "Markdown fence"),
        ("name: *a", 1, "no anchor '&a'"),
        ("x-a: &a [*a]", 1, "no anchor '&a' is complete"),
        ("<<: 5", 1, "merges a mapping"),
        ("[a]: 5", 1, "a key must be a name"),
        ("name: a\n---\nname: b", 2, "a second document"),
        ("name: a\nat: \x1b", 2, "U+001B"),
        ("name: a\nrobots 5\ntimestep: 1", 2, "a key needs a colon"),
        ("name: a\n  robots: 5", 2, "Check the indentation"),
        ("name: a\nat: [1, 2\nrobots: 5", 3, "starts on line 2"),
        ('name: "C:\\Users\\me"', 1, "single quotes"),
        ("at: " + "[" * 100_000, 1, "nest"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_told_with_its_file_and_line(read, tmp_path, text, line, said):
    with pytest.raises(FleetError) as caught:
        read(text)
    assert str(caught.value).startswith(f"{tmp_path / 's.yaml'}:{line}: ")
    assert said in str(caught.value)


@pytest.mark.parametrize("text", ["", "\ufeff", "# nothing yet\n", "---\n"])
def test_an_empty_file_is_called_so(read, text):
    with pytest.raises(FleetError, match=r"s\.yaml: the file is empty"):
        read(text)


def test_a_folder_and_a_missing_file_are_told_apart(tmp_path):
    with pytest.raises(FleetError, match="is a folder"):
        read_yaml(tmp_path)
    with pytest.raises(FleetError, match="no such file"):
        read_yaml(tmp_path / "absent.yaml")


@pytest.mark.parametrize(
    ("width", "levels", "said"), [(9, 30, "aliases up to here repeat"), (1, 500, "nested more than")]
)
def test_aliases_cannot_blow_a_file_up(read, width, levels, said):
    lines = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * width)}]" for n in range(1, levels)]
    with pytest.raises(FleetError, match=said):
        read("\n".join(["x-0: &a0 [1]", *lines]))


def test_the_deepest_tree_that_is_allowed_is_still_checked(read):
    with pytest.raises(FleetError, match="Did you mean 'drop'"):
        read("tree: " + "{sequence: [" * 39 + "dorp" + "]}" * 39)


def test_anchors_and_merges_give_what_pyyaml_gives_but_share_nothing(read):
    text = (
        "x-a: &a {model: a, count: 1}\nx-b: &b {model: b, max_speed: 2.5}\nfleets: [{count: 3, <<: [*a, *b]}, *b, *b]"
    )
    data = read(text).data
    assert data == yaml.safe_load(text)
    assert data["fleets"][1] is not data["fleets"][2]


def test_a_later_check_can_name_the_line_and_the_spelling(tmp_path):
    (tmp_path / "g.yaml").write_text("levels:\n  1:\n    vertices:\n    - [0, 0]\n    - [1, 0, {name: 007}]\n")
    document, keys = read_yaml(tmp_path / "g.yaml"), ("levels", "1", "vertices", 1, 2)
    assert (document.text([*keys, "name"]), document.text([*keys, "absent"])) == ("007", None)
    assert str(document.error([*keys, "absent", 0], "No.")) == f"{tmp_path / 'g.yaml'}:5: No."


@pytest.mark.parametrize("with_libyaml", [True, False])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(read, monkeypatch, with_libyaml):
    if not with_libyaml:
        monkeypatch.delattr(yaml, "CSafeLoader", raising=False)
    good = "x-a: &a {model: a}\nfleets:\n- <<: *a\n  count: 2\n"
    good += "fault: {kind: jam, door: 'd'}\ntree:\n  sequence: [drop, wait: 1]\n"
    stream, refusals = random.Random(0), []
    for _ in range(400):
        text = list(good)
        for _ in range(stream.randint(1, 3)):
            text[stream.randrange(len(text))] = stream.choice([*"\t\n :-[]{}&*!|>'\"%#?,\\\u2028", "", "~", "1"])
        try:
            read("".join(text))
        except FleetError as error:
            refusals.append(str(error))
    assert len(refusals) > 300
    assert all("s.yaml:" in message for message in refusals)


def test_a_schema_takes_in_the_files_that_it_refers_to(tmp_path):
    inner = {"$id": "tree.json", "definitions": SCHEMA["definitions"], "allOf": [TREE]}
    (tmp_path / "tree.json").write_text(json.dumps(inner))
    (tmp_path / "main.json").write_text(json.dumps(record(job={"$ref": "tree.json"})))
    (tmp_path / "s.yaml").write_text("job: {sequence: [{go_to: 007}]}")
    schema = load_schema(tmp_path / "main.json")
    assert read_document(tmp_path / "s.yaml", schema).data == {"job": {"sequence": [{"go_to": "007"}]}}


def test_importing_the_core_loads_none_of_the_libraries_for_files_and_trees(tmp_path):
    code = "import sys, pybullet_fleet_core._cli; print({'yaml', 'jsonschema', 'rich', 'py_trees'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"
