"""Run the working warehouse and pybullet-fleet's bare grid workload in turns, and compare their steps."""

import sys
from collections.abc import Sequence
from statistics import median

from .rounds import options_beside_peer, run_case, spread

ROUNDS = 3
TIMES_FASTER = 5
LEAST_ORDERS_PER_ROBOT_HOUR = 4
"""A fleet that stands still is fast too, so the ratio counts only with this much work done."""


def run(peer_python: str, robots: int, rounds: int = ROUNDS, warehouse_options: Sequence[str] = ()) -> None:
    size, ours, peers = ["--robots", str(robots)], [], []
    for number in range(rounds):
        print(f"Warehouse round {number + 1} of {rounds}", file=sys.stderr)
        # The peer is timed for seconds and the warehouse for longer, so the peer runs on both sides of it.
        before = run_case(peer_python, ["benchmark.peer", *size])
        ours.append(run_case(sys.executable, ["benchmark.warehouse", *size, "--seed", str(number), *warehouse_options]))
        peers.append((before["step_ms"] + run_case(peer_python, ["benchmark.peer", *size])["step_ms"]) / 2)
    column = {key: [result[key] for result in ours] for key in ours[0]}
    ratios = [peer / own for peer, own in zip(peers, column["step_ms"], strict=True)]
    print(f"\nThe warehouse with {robots} working robots: median (least to most) of {rounds} rounds, a seed each\n")
    for title, values, form in (
        ("ms per step, the peer's grid workload", peers, ".3f"),
        ("ms per step, the warehouse", column["step_ms"], ".3f"),
        ("orders per robot and hour, while timed", column["orders_per_robot_hour"], ".1f"),
        ("robots driving", column["driving_share"], ".1%"),
        ("robots idle", column["idle_share"], ".1%"),
        ("collisions", column["collisions"], ".0f"),
        ("deadlocks", column["deadlocks"], ".0f"),
    ):
        print(f"{title:<46}{spread(values, form)}")
    verdict = ""
    if robots == 1000:
        verdict = f"at least {TIMES_FASTER}: {'met' if median(ratios) >= TIMES_FASTER else 'MISSED'}"
        idle = min(column["orders_per_robot_hour"]) < LEAST_ORDERS_PER_ROBOT_HOUR
        if idle or any(column["collisions"] + column["deadlocks"]):
            verdict = "VOID: too few orders, a collision or a deadlock"
    print(f"{'step, warehouse: times faster than the peer':<46}{spread(ratios, '.1f'):<26}{verdict}")


def main() -> None:
    run(*options_beside_peer("work", __doc__, "warehouse", ROUNDS))


if __name__ == "__main__":
    main()
