import os
import signal
import subprocess
import sys

import pytest

from pybullet_fleet_core import Simulation
from pybullet_fleet_core.errors import SnapshotError

SAVER = """
import os, resource, signal, sys
from pathlib import Path
from pybullet_fleet_core import FleetError, Simulation

kind, mishap = sys.argv[1:]
base = Path("base").read_bytes()
sim = Simulation.from_snapshot(base)
sim.spawn_grid("cube", 500)

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

if mishap == "killed before the rename":
    sys.addaudithook(lambda event, _: event == "os.rename" and die())
else:
    signal.signal(signal.SIGXFSZ, die if mishap == "killed while writing" else signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    sim.save_snapshot("saved", base if kind == "delta" else None)
except FleetError as error:
    sim.step()
    print(error)
"""


@pytest.fixture
def mishap(tmp_path):
    """Has another process save over a file, and checks that the file is as it was."""
    sim = Simulation()
    sim.save_snapshot(tmp_path / "base")
    sim.step(3)
    sim.save_snapshot(tmp_path / "saved")

    def run(*arguments):
        command = [sys.executable, "-c", SAVER, *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (tmp_path / "saved").read_bytes() == sim.snapshot()
        return result, [path.stat().st_size for path in tmp_path.glob(".*.partial")]

    return run


def test_a_kill_in_the_middle_of_saving_leaves_the_previous_file_whole(mishap):
    result, leftovers = mishap("full", "killed while writing")
    assert (result.returncode, leftovers) == (-signal.SIGKILL, [1000])


def test_a_kill_at_the_end_of_saving_leaves_the_previous_file_whole_and_the_next_save_works(mishap, tmp_path):
    result, leftovers = mishap("delta", "killed before the rename")
    assert (result.returncode, len(leftovers)) == (-signal.SIGKILL, 1)
    Simulation(timestep=0.25).save_snapshot(tmp_path / "saved")
    assert Simulation.from_snapshot((tmp_path / "saved").read_bytes()).timestep == 0.25


def test_a_delta_that_meets_a_full_disk_leaves_the_previous_file_whole_and_nothing_else(mishap):
    result, leftovers = mishap("delta", "full disk")
    assert (result.returncode, leftovers) == (0, [])
    assert "Cannot write the snapshot saved: File too large" in result.stdout


def test_a_snapshot_never_takes_the_place_of_a_pipe_or_a_device(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SnapshotError, match="a device or a pipe"):
        Simulation().save_snapshot(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()
