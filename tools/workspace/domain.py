"""A DDS domain for one test run."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from workspace.console import WorkspaceError
from workspace.environment import Environment

# People pick low numbers by hand, and the ports of domains above 101 collide with Linux's ephemeral ones.
_DOMAINS = range(101, 49, -1)


@contextmanager
def private_domain() -> Iterator[Environment]:
    """Variables that keep ROS 2 on this machine, in a domain that no other test run holds."""
    for domain in _DOMAINS:
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                # An abstract name is shared by all users and checkouts, and is freed however the process ends.
                claim.bind(f"\0pybullet-fleet-test-domain-{domain}")
            except OSError:
                continue
            yield {
                "ROS_DOMAIN_ID": str(domain),
                "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
                "ROS_DISCOVERY_SERVER": "",
                "ROS_STATIC_PEERS": "",
            }
            return
    raise WorkspaceError(f"All {len(_DOMAINS)} ROS domains for tests are taken by other test runs.")
