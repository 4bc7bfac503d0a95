"""A DDS domain that is shared with nothing else."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

# People pick low numbers by hand, and the ports of domains above 101 collide with Linux's ephemeral ones.
_DOMAINS = range(101, 49, -1)


@contextmanager
def private_domain() -> Iterator[int]:
    """Claim a domain id. From now on, this process and its children also keep ROS 2 on this machine."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for variable in ("ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS"):
        os.environ.pop(variable, None)
    for domain in _DOMAINS:
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                # The name that tools/check claims too. An abstract one is freed however the process ends.
                claim.bind(f"\0pybullet-fleet-test-domain-{domain}")
            except OSError:
                continue
            yield domain
            return
    raise RuntimeError(f"All {len(_DOMAINS)} private ROS domains are taken by other runs.")
