import os
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import os, subprocess, sys
from functools import partial
from workspace.lanes import side_by_side

def meet(mine, theirs):
    # Opening a pipe waits for its other end, so this ends only if both run at once.
    os.close(os.open("pipe", mine))
    subprocess.run(["echo", theirs])
    if theirs in sys.argv:
        raise ValueError(theirs)
    return theirs

print(side_by_side(partial(meet, os.O_RDONLY, "here"), partial(meet, os.O_WRONLY, "beside")))
"""


def run(folder, *failing):
    os.mkfifo(folder / "pipe")
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-c", PROGRAM, *failing]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=120)


def test_both_lanes_run_at_once_and_their_output_does_not_mix(tmp_path):
    assert run(tmp_path).stdout == "here\nbeside\n('here', 'beside')\n"


def test_a_failure_beside_reaches_the_caller_after_its_output(tmp_path):
    result = run(tmp_path, "beside")
    assert (result.returncode, result.stdout) == (1, "here\nbeside\n")
    assert "ValueError: beside" in result.stderr
