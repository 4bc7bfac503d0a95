"""``fleetsim run``, and the commands around it."""

import csv
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from test_manual import run_examples

from pybullet_fleet_core._cli import main
from pybullet_fleet_core.scenario import Run, Scenario

SMALL = """\
version: 1
name: {name}
settings: {{duration: 60}}
world: {{grid: {{columns: 4, rows: 3, spacing: 2}}}}
fleets:
  - {{name: cart, model: omni_robot, start: ["0_0"]}}
orders:
  - {{kind: delivery, from: "1_0", to: "3_0", always_waiting: true}}
"""
IN_THE_WAY = "equipment: {objects: [{name: pillar, shape: box, size: 0.3, position: [3, 0, 0.15]}]}\n"
PROGRAM = [sys.executable, "-c", "import sys; from pybullet_fleet_core._cli import main; sys.exit(main())"]


@pytest.fixture
def fleetsim(capsys, tmp_path, monkeypatch):
    """Runs in a folder that holds `small.yaml`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.yaml").write_text(SMALL.format(name="depot"))

    def run(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


def test_the_command_gives_what_python_gives_with_the_same_options(fleetsim):
    options = ["--robots", 4, "--duration", 20, "--seed", 3, "--collision-response", "report", "--threads", 2]
    status, out, err = fleetsim("run", "warehouse", *options, "--json")
    data = json.loads(out)
    results = Scenario.load("warehouse", robots=4, duration=20, seed=3, collision_response="report").run()
    assert (status, err, data["complete"], data["robots"], data["duration_s"]) == (0, "", True, 4, 20)
    for key in ("tasks_done", "distance_m", "collisions", "deadlocks", "state_hash"):
        assert data[key] == getattr(results, key)
    assert data["distance_m"] > 0
    assert data["step_ms"] * data["real_time_factor"] == pytest.approx(1000 * data["timestep"])


def test_the_summary_and_all_files_tell_of_one_run(fleetsim, tmp_path):
    files = ["--json-file", "r.json", "--csv", "r.csv", "--per-robot-csv", "p.csv", "--html", "r.html"]
    status, out, err = fleetsim("run", "small.yaml", *files)
    data = json.loads((tmp_path / "r.json").read_text())
    (run,), (robot,) = (csv.DictReader((tmp_path / name).read_text().splitlines()) for name in ("r.csv", "p.csv"))
    assert (status, err) == (0, "")
    assert data["tasks_done"] == int(run["tasks_done"]) == int(robot["tasks_done"]) > 0
    assert f"{data['tasks_done'] * 60} orders per hour" in out
    assert "Missing models  0" in out
    assert out.endswith(f"{data['state_hash']}\n")
    assert data["state_hash"] in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_collision_is_the_last_thing_said_also_beside_json(fleetsim, tmp_path):
    (tmp_path / "s.yaml").write_text(SMALL.format(name="depot") + IN_THE_WAY)
    last = fleetsim("run", "s.yaml", "--collision-response", "report")[1].splitlines()[-1]
    _, out, err = fleetsim("run", "s.yaml", "--collision-response", "report", "--json")
    assert err == last + "\n"
    assert last.startswith(f"{json.loads(out)['collisions']} COLLISION")
    assert "pillar" in last


def test_the_summary_counts_the_models_that_were_not_found(fleetsim, tmp_path):
    include = "<include><uri>model://no_such_chair</uri><name>chair</name><static>true</static></include>"
    (tmp_path / "w.world").write_text(f"<sdf version='1.7'><world name='w'>{include}</world></sdf>")
    (tmp_path / "s.yaml").write_text(SMALL.format(name="depot").replace("world: {", "world: {file: w.world, "))
    status, out, err = fleetsim("run", "s.yaml", "--duration", 1)
    assert (status, err.count("fleetsim: warning: ")) == (0, 1)
    assert "Missing models  1" in out
    assert "no_such_chair" in out.splitlines()[-1]
    (tmp_path / "models/no_such_chair").mkdir(parents=True)
    (tmp_path / "models/no_such_chair/model.sdf").write_text(
        "<sdf version='1.7'><model name='c'><link name='l'/></model></sdf>"
    )
    assert "Missing models  0" in fleetsim("run", "s.yaml", "--duration", 1, "--resource-path", "models")[1]


def test_a_name_is_neither_markup_nor_a_command_to_the_terminal(fleetsim, tmp_path):
    name = r'"[/red]:smile:\e[2J"'
    (tmp_path / "s.yaml").write_text(SMALL.format(name=name))
    assert fleetsim("run", "s.yaml", "--duration", 1)[1].startswith(r"[/red]:smile:\x1b[2J: 1 robot")
    status, _, err = fleetsim("run", "\x1b[2J.yaml")
    assert (status, err) == (1, "fleetsim: error: \\x1b[2J.yaml: there is no such file.\n")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--html", "absent/r.html"], "there is no folder"),
        (["--html", "."], "names a folder"),
        (["--html", "new/"], "names a folder"),
        (["--html", ""], "names a folder"),
        (["--csv", "x" * 300], "too long"),
        (["--csv", "small.yaml/r.csv"], "Not a directory"),
        (["--csv", "./small.yaml"], "would overwrite the scenario"),
        (["--csv", "r", "--html", "./r"], "would overwrite the file of --csv"),
        (["--robots", "0"], "robots"),
        (["--threads", "0"], "threads"),
        (["--duration", "nan"], "duration"),
    ],
)
def test_a_bad_option_is_refused_before_the_first_step(fleetsim, tmp_path, monkeypatch, options, said):
    monkeypatch.setattr(Run, "done", property(lambda _: pytest.fail("the run began")))
    status, out, err = fleetsim("run", "small.yaml", *options)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert said in err
    assert [file.name for file in tmp_path.iterdir()] == ["small.yaml"]


def test_a_full_disk_does_not_lose_the_results(fleetsim, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    status, out, err = fleetsim("run", "small.yaml", "--duration", 1, "--json", "--html", "r.html")
    assert (status, json.loads(out)["complete"]) == (1, True)
    assert "No space left" in err


def test_a_terminal_gets_a_bar_and_ctrl_c_gives_the_results_so_far(tmp_path):
    (tmp_path / "s.yaml").write_text(SMALL.format(name='"[/b]depot"'))
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*PROGRAM, "run", "s.yaml", "--duration", "1e7", "--json", "--csv", "r.csv"],
        cwd=tmp_path,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "100"},
        stdout=subprocess.PIPE,
        stderr=terminal,
        # A shell starts its background jobs with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while b" of 2,778 h" not in shown:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            data = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
            os.close(screen)
    assert b"[/b]depot" in shown
    assert (process.returncode, data["complete"]) == (130, False)
    assert next(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))["complete"] == "False"
    whole = Scenario.load(tmp_path / "s.yaml", duration=1e7).build()
    whole.step(round(data["duration_s"] / whole.timestep))
    assert data["state_hash"] == whole.state_hash()


def test_the_listed_scenarios_fit_the_printed_schema(fleetsim):
    schema = json.loads(fleetsim("schema")[1])
    jsonschema.Draft7Validator.check_schema(schema)
    scenarios = [each for each in json.loads(fleetsim("list", "--json")[1]) if each["kind"] == "scenario"]
    assert "warehouse" in [each["name"] for each in scenarios]
    text = fleetsim("list")[1]
    for each in scenarios:
        assert each["description"].split(". ")[0] in text
        jsonschema.validate(yaml.safe_load(Path(each["path"]).read_bytes()), schema)
    with_tree = yaml.safe_load(SMALL.format(name="a"))
    with_tree["fleets"][0]["tree"] = {"sequence": [{"wait": -1}]}
    with pytest.raises(jsonschema.ValidationError, match="minimum"):
        jsonschema.validate(with_tree, schema)


def test_the_example_of_the_results_page_runs():
    assert run_examples("results.md")["results"].tasks_done > 0


@pytest.mark.parametrize(
    ("redirection", "status", "said"),
    [(">/dev/full", 1, "Cannot write to standard output: No space left"), (">&-", 0, ""), ("2>&-", 0, "")],
)
def test_a_full_or_closed_stream_costs_no_file_and_gives_no_traceback(fleetsim, tmp_path, redirection, status, said):
    command = [*PROGRAM, "run", "small.yaml", "--duration", "1", "--csv", "r.csv"]
    ended = subprocess.run(
        ["sh", "-c", f'"$@" {redirection}', "sh", *command], capture_output=True, text=True, check=False
    )
    assert (ended.returncode, (tmp_path / "r.csv").is_file()) == (status, True)
    assert said in ended.stderr
    assert ended.stderr.count("\n") == bool(said)


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["small"], 1, "small.yaml"),
        (["pipe.yaml"], 1, "it is a pipe or a device"),
        (["small.yaml", "--csv", "-"], 1, "'-' is none"),
        (["small.yaml", "--resource-path", "modles"], 0, "warning: --resource-path: there is no folder modles."),
    ],
)
def test_a_slip_on_the_command_line_is_named(fleetsim, arguments, status, said):
    os.mkfifo("pipe.yaml")
    found, _, err = fleetsim("run", *arguments, "--duration", 1)
    assert found == status
    assert said in err
