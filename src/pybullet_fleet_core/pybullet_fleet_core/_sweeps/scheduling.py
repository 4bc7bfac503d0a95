"""Handing runs to Ray's workers, and trying again those whose worker is lost."""

import importlib
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..errors import UnsupportedError
from .builds import Build
from .planning import Case, Sweep
from .working import Answer

ATTEMPTS = 3
_GLANCE_S = 0.2
_LEAST_QUEUE = 16
"""Runs that wait in Ray are what makes a cluster grow. All of them would fill its memory."""


def _task() -> Callable[[Build, bytes | None, str], Answer]:
    # Ray sends an inner function whole, so a worker can run this one without our package, and say that it has none.
    def fleetsim_run(build: dict[str, str], pack: bytes | None, backend: str) -> dict[str, Any]:
        import importlib
        import socket
        import sys

        worker = f"A worker on {socket.gethostname()} ({sys.executable})"
        try:
            different = importlib.import_module("pybullet_fleet_core._sweeps.builds").differences(build)
        except Exception as error:
            return {"unfit": f"{worker} lacks pybullet-fleet-core, or this release of it: {error}."}
        if different:
            return {"unfit": f"{worker} has another build, whose results could differ: {', '.join(different)}."}
        try:
            working = importlib.import_module("pybullet_fleet_core._sweeps.working")
            return {} if pack is None else dict(working.run_pack(pack, backend))
        except Exception as error:
            return {"error": f"{type(error).__name__}: {error}"}

    return fleetsim_run


def _answer(ray: Any, reference: Any) -> Answer:
    try:
        answer: Answer = ray.get(reference)
    except ray.exceptions.RayError as error:
        return {"lost": f"{type(error).__name__}: {' '.join(str(error).split()).partition('. ')[0].rstrip('.')}."}
    if "unfit" in answer:
        raise UnsupportedError(f"{answer['unfit']} Install the same wheel and libraries on every node.")
    return answer


def check_nodes(ray: Any, cases: Sequence[Case], stopped: Callable[[], bool]) -> None:
    """Raise now if a node is unfit. Each run checks again, for nodes that join later."""
    build = {name: value for case in cases for name, value in case.build.items()}
    on = importlib.import_module("ray.util.scheduling_strategies").NodeAffinitySchedulingStrategy
    probe = ray.remote(num_cpus=0, max_retries=0)(_task())
    waiting = [
        probe.options(scheduling_strategy=on(node["NodeID"], soft=False)).remote(build, None, "")
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU")
    ]
    while waiting and not stopped():
        ready, waiting = ray.wait(waiting, timeout=_GLANCE_S)
        for reference in ready:
            _answer(ray, reference)


def answers(
    ray: Any, sweep: Sweep, cases: Sequence[Case], jobs: int | None, stopped: Callable[[], bool]
) -> Iterator[tuple[Case, Answer]]:
    """As they come. After one that is `lost` the case runs again, and its last loss is an `error`."""
    task = ray.remote(num_cpus=1, max_retries=0)(_task())
    waiting, running, losses = deque(cases), dict[Any, Case](), Counter[str]()
    while (waiting or running) and not stopped():
        most = jobs or max(_LEAST_QUEUE, 2 * ray.cluster_resources().get("CPU", 0))
        while waiting and len(running) < most:
            case = waiting.popleft()
            running[task.remote(case.build, sweep.pack(case), sweep.backend)] = case
        for reference in ray.wait(list(running), timeout=_GLANCE_S)[0]:
            case, answer = running.pop(reference), _answer(ray, reference)
            if "lost" in answer:
                if stopped():
                    # The signal went to the workers as well.
                    return
                losses[case.key] += 1
                if losses[case.key] < ATTEMPTS:
                    waiting.appendleft(case)
                else:
                    answer = {"error": f"Its worker was lost {ATTEMPTS} times. {answer['lost']}"}
            yield case, answer
