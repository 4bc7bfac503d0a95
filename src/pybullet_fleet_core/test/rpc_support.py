"""A real server on loopback, whose simulation has a thread of its own."""

import os
import threading
import time
from contextlib import contextmanager

import pytest

from pybullet_fleet_core import FleetError, rpc

# Later tests fork in this process, and their children never use gRPC. So its handlers for that are left out.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

PREFIX = "/pybullet_fleet.v1.FleetService/"


@contextmanager
def serving(sim, **options):
    with rpc.Server(sim, "127.0.0.1:0", **{"state_rate": 0, **options}) as server:
        server.paused, finished = True, threading.Event()
        thread = threading.Thread(target=server.run, args=(finished.is_set, 0))
        thread.start()
        try:
            yield server
        finally:
            finished.set()
            thread.join()


def refused(client, method, /, **fields):
    with pytest.raises(FleetError) as refusal:
        client.call(method, **fields)
    return refusal.value


def eventually(condition):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.002)


def state_hash(client):
    return client.call("GetInfo", with_state_hash=True).state_hash
