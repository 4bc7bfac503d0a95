"""Sweeps on real Ray: a local one, and a cluster of two nodes on loopback."""

import importlib.util
import ipaddress
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import sweep_mishaps
from sweep_mishaps import wait_for
from sweep_scenes import hall, single_hash

import pybullet_fleet_core
from pybullet_fleet_core import _kernel
from pybullet_fleet_core._cli import main

pytestmark = [pytest.mark.extras, pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="it needs Ray")]
PROGRAM = [sys.executable, sweep_mishaps.__file__]


@pytest.fixture(scope="module")
def psutil():
    importlib.import_module("ray")
    return importlib.import_module("psutil")


def running(psutil, processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return found


def family(psutil, process):
    return [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]


@contextmanager
def started(psutil, command, **options):
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
    with process:
        try:
            yield process
        finally:
            for each in family(psutil, process) if process.poll() is None else ():
                with suppress(psutil.NoSuchProcess):
                    each.kill()


@contextmanager
def short_folder():
    """The path of a socket cannot be long."""
    folder = tempfile.mkdtemp(prefix="", dir="/tmp")
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def two_nodes(psutil):
    with short_folder() as folder, started(psutil, [*PROGRAM, "cluster", folder], stdin=subprocess.PIPE) as process:
        address, token = json.loads(next(line for line in process.stdout if line.startswith('["')))
        yield ["--address", address], {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}


@pytest.fixture(scope="module")
def cluster(psutil):
    with two_nodes(psutil) as found:
        yield found


class Sweeps:
    """In one folder, of one scenario."""

    def __init__(self, psutil, folder, options, variables):
        self.psutil, self.folder, self.options, self.variables = psutil, folder, options, variables
        self.scenario = hall(folder / "site")

    def start(self, mishaps, *options):
        command = [*PROGRAM, "sweep", json.dumps(mishaps), str(self.scenario), "--json", *self.options, *options]
        env = os.environ | self.variables
        return started(self.psutil, command, cwd=self.folder, env=env, stderr=subprocess.PIPE, start_new_session=True)

    def run(self, mishaps, *options):
        with self.start(mishaps, *options) as process:
            return ended(process)

    def tries(self, mishap):
        """The node of each."""
        return [file.name.split(".")[1] for file in self.folder.glob(f"{mishap}.*")]

    def until_it_hangs(self, process):
        wait_for(lambda: self.tries("hangs") or process.poll() is not None)
        assert process.poll() is None, process.communicate()


def ended(process):
    out, err = process.communicate(timeout=600)
    assert out, err
    return process.returncode, json.loads(out)["runs"], err


@pytest.fixture
def remote(psutil, tmp_path, cluster):
    return Sweeps(psutil, tmp_path, cluster[0], dict(cluster[1]))


@pytest.fixture
def local(psutil, tmp_path):
    with short_folder() as folder:
        yield Sweeps(psutil, tmp_path, ["--jobs", "1"], {"TMPDIR": folder})


def statuses(runs):
    return [run["status"] for run in runs]


def test_two_nodes_that_cannot_see_the_files_give_the_results_of_single_runs(remote, capsys):
    wanted = []
    for robots, seed in ((1, 0), (1, 1), (2, 0), (2, 1)):
        assert main(["run", str(remote.scenario), "--robots", str(robots), "--seed", str(seed), "--json"]) == 0
        wanted.append(json.loads(capsys.readouterr().out)["state_hash"])
    mishaps = {"move": str(remote.scenario.parent), "0": "meets"}
    status, runs, err = remote.run(mishaps, "--vary", "robots=1,2", "--seeds", "2")
    assert (status, [run["state_hash"] for run in runs]) == (0, wanted), err
    assert len(set(wanted)) == 4
    assert len(set(remote.tries("meets"))) == 2
    assert not remote.scenario.exists()
    assert "[4/4] robots=" in err
    assert "\x1b" not in err


def test_a_killed_worker_s_run_is_tried_again_and_a_failed_run_does_not_end_the_rest(remote):
    status, runs, err = remote.run({"0": "dies", "1": "always_dies", "2": "raises"}, "--seeds", "4")
    assert (status, statuses(runs)) == (1, ["done", "failed", "failed", "done"]), err
    assert [len(remote.tries(mishap)) for mishap in ("dies", "always_dies", "raises")] == [2, 3, 1]
    assert runs[0]["state_hash"] == single_hash(remote.scenario)
    assert "lost 3 times" in runs[1]["error"]
    assert "2 RUNS FAILED" in err
    assert "seed 2: MemoryError: no room for this fleet" in err

    status, runs, err = remote.run({"0": "raises", "3": "raises"}, "--seeds", "4")
    assert (status, statuses(runs)) == (0, ["done"] * 4), err


@pytest.mark.parametrize("fault", ["has another build, whose results could differ: code", "lacks pybullet-fleet-core"])
def test_workers_with_another_installation_are_refused(remote, tmp_path, fault):
    package = tmp_path / "other" / "pybullet_fleet_core"
    if "lacks" in fault:
        package.mkdir(parents=True)
        (package / "__init__.py").write_text("raise ModuleNotFoundError('No module named pybullet_fleet_core')")
    else:
        shutil.copytree(Path(pybullet_fleet_core.__file__).parent, package)
        shutil.copy(_kernel.__file__, package)
        with (package / "geometry.py").open("a") as file:
            file.write("# Changed.\n")
    variables = {"PYTHONPATH": os.pathsep.join([str(package.parent), *filter(None, sys.path)])}
    remote.variables["RAY_JOB_CONFIG_JSON_ENV_VAR"] = json.dumps({"runtime_env": {"env_vars": variables}})
    status, runs, err = remote.run({})
    assert (status, statuses(runs)) == (1, ["not run"]), err
    assert f"error: A worker on {socket.gethostname()}" in err
    assert fault in err


def test_an_address_without_a_cluster_is_refused(tmp_path, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert main(["sweep", str(hall(tmp_path)), "--address", address, "--out", str(tmp_path / "out")]) == 1
    assert f"Cannot join the Ray cluster at {address}: Connection refused" in capsys.readouterr().err


def test_a_local_sweep_keeps_to_loopback_and_ctrl_c_leaves_only_its_results(local, psutil):
    with local.start({"1": "hangs"}, "--seeds", "3") as process:
        local.until_it_hangs(process)
        ours, listening, commands = family(psutil, process), [], ""
        for each in ours:
            with suppress(psutil.NoSuchProcess):
                listening += [found.laddr.ip for found in each.net_connections() if found.status == psutil.CONN_LISTEN]
                commands += " ".join(each.cmdline())
        os.killpg(process.pid, signal.SIGINT)
        status, runs, err = ended(process)
    assert len(listening) >= 3
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in listening), listening
    assert "dashboard/agent.py" in commands
    assert "dashboard/dashboard.py" not in commands, "that one asks the clouds' metadata servers"
    assert (status, statuses(runs)) == (130, ["done", "not run", "not run"]), err
    assert "INCOMPLETE: 2 runs of 3 to go" in err
    assert running(psutil, ours) == []
    assert list(Path(local.variables["TMPDIR"]).glob("sweep*")) == []


def test_a_killed_sweep_leaves_no_process_and_resumes(local, psutil):
    with local.start({"1": "hangs"}, "--seeds", "2") as process:
        local.until_it_hangs(process)
        ours = family(psutil, process)
        process.kill()
        process.wait()
    wait_for(lambda: not running(psutil, ours), 200)
    assert list(Path(local.variables["TMPDIR"]).glob("sweep*")) == []
    status, runs, err = local.run({"0": "raises"}, "--seeds", "2")
    assert status == 0, err
    assert [run["state_hash"] for run in runs] == [single_hash(local.scenario, seed=seed) for seed in (0, 1)]


@pytest.mark.long
def test_sigterm_frees_the_cluster_for_the_next_sweep(remote):
    with remote.start({"0": "hangs", "1": "hangs"}, "--seeds", "2") as process:
        remote.until_it_hangs(process)
        process.terminate()
        assert ended(process)[0] == 143
    assert remote.run({"0": "meets", "1": "meets"}, "--seeds", "2")[0] == 0


@pytest.mark.long
def test_the_run_of_a_lost_node_goes_to_the_other(psutil, tmp_path):
    with two_nodes(psutil) as cluster:
        sweeps = Sweeps(psutil, tmp_path, *cluster)
        status, runs, err = sweeps.run({"0": "loses_node", "1": "loses_node"}, "--seeds", "2")
    assert (status, len(sweeps.tries("loses_node"))) == (0, 3), err
    assert [run["state_hash"] for run in runs] == [single_hash(sweeps.scenario, seed=seed) for seed in (0, 1)]
