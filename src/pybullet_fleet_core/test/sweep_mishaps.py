"""Programs for the tests of sweeps: `cluster FOLDER`, and `sweep MISHAPS OPTION...`.

A mishap strikes a real worker as it takes up a run, so that no test has to catch the right moment.
"""

import json
import os
import pickle
import secrets
import signal
import sys
import time
import zlib
from pathlib import Path


def wait_for(condition, seconds=300):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)


def cluster(folder):
    """Two nodes of one core each, until standard input ends. It prints what a sweep needs to join them."""
    from pybullet_fleet_core._sweeps.connecting import on_loopback

    token = secrets.token_hex(32)
    with on_loopback(token):
        from ray._private.node import Node
        from ray._private.parameter import RayParams

        def node(address=None):
            options = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "object_store_memory": 80 << 20}
            ports = {"min_worker_port": 0, "max_worker_port": 0, "node_manager_port": 0}
            return Node(RayParams(gcs_address=address, temp_dir=folder, **options, **ports), head=address is None)

        head = node()
        node(head.gcs_address)
        print(json.dumps([head.gcs_address, token]), flush=True)
        sys.stdin.read()


def strike(mishap, folder, pack):
    import ray

    folder, node = Path(folder), ray.get_runtime_context().get_node_id()
    (folder / f"{mishap}.{node}.{secrets.token_hex(4)}").touch()
    tries = list(folder.glob(f"{mishap}.*"))
    if mishap == "always_dies" or (mishap == "dies" and len(tries) == 1):
        os.kill(os.getpid(), signal.SIGKILL)
    if mishap == "raises":
        raise MemoryError("no room for this fleet")
    if mishap == "hangs":
        wait_for(lambda: False)
    if mishap in ("meets", "loses_node"):
        wait_for(lambda: len({file.name.split(".")[1] for file in folder.glob(f"{mishap}.*")}) == 2)
    if mishap == "loses_node" and "node:__internal_head__" not in _resources(ray, node):
        # A worker can outlive its node's manager, and then still delivers its result.
        for process in (os.getppid(), os.getpid()):
            os.kill(process, signal.SIGKILL)
    return pickle.loads(zlib.decompress(pack))


def _resources(ray, node):
    return next(each["Resources"] for each in ray.nodes() if each["NodeID"] == node)


def sweep(mishaps, *options):
    """`mishaps` has one by seed, and under `move` a folder that goes away before the first run is sent."""
    import sweep_mishaps

    from pybullet_fleet_core._cli import main
    from pybullet_fleet_core._sweeps.planning import Sweep

    mishaps, whole = json.loads(mishaps), Sweep.pack

    class Struck(tuple):
        def __reduce__(self):
            return sweep_mishaps.strike, tuple(self)

    def pack(self, case):
        if moved := mishaps.pop("move", None):
            Path(moved).rename(f"{moved}.moved")
        if mishap := mishaps.get(str(case.seed)):
            return zlib.compress(pickle.dumps(Struck((mishap, str(Path.cwd()), whole(self, case)))))
        return whole(self, case)

    Sweep.pack = pack
    # A shell has its background jobs ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return main(["sweep", *options])


if __name__ == "__main__":
    sys.exit({"cluster": cluster, "sweep": sweep}[sys.argv[1]](*sys.argv[2:]))
