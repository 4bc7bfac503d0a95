"""A node and a client of it, in one call."""

from collections.abc import Iterator
from contextlib import contextmanager

from .client import Client
from .domain import private_domain
from .process import Process, node_command


@contextmanager
def running_node(*ros_arguments: str, namespace: str = "", **parameters: object) -> Iterator[Client]:
    """Start the node in a private domain, and give a client that is connected to it."""
    remap = ("-r", f"__ns:={namespace}") if namespace else ()
    with (
        private_domain() as domain,
        Process(node_command(parameters, *remap, *ros_arguments), domain) as process,
        Client(domain, process, namespace) as client,
    ):
        client.connect()
        yield client
