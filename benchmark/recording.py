"""What recording, snapshots and seeking cost in the working warehouse, in turns with pybullet-fleet's grid workload."""

import sys
from collections.abc import Sequence
from statistics import median

from .rounds import options_beside_peer, run_case, spread

ROUNDS = 3
FIGURES = {
    "peer_ms": "ms per step, the peer's grid workload",
    "step_ms": "ms per step, the warehouse",
    "recorded_step_ms": "ms per step, recorded at 10 Hz",
    "mb_per_minute": "MB of recording per simulated minute",
    "snapshot_mb": "MB of a full snapshot",
    "snapshot_ms": "ms to take it",
    "restore_ms": "ms to restore it",
    "next_step_ms": "ms for the step after that",
    "early_seek_ms": "ms to open and seek, in the first minute",
    "late_seek_ms": "ms to open and seek, in the last",
}
# What is compared, its numerator and its denominator, and the most that it should be at 1,000 robots.
RATIOS = [
    ("step, recorded over plain", "recorded_step_ms", "step_ms", 2),
    ("full snapshot over the peer's step", "snapshot_ms", "peer_ms", 1),
    ("restore over the peer's step", "restore_ms", "peer_ms", 1),
    ("seek, late over early", "late_seek_ms", "early_seek_ms", None),
]


def run(peer_python: str, robots: int, rounds: int = ROUNDS, options: Sequence[str] = ()) -> None:
    size, results = ["--robots", str(robots)], []
    for number in range(rounds):
        print(f"Recording round {number + 1} of {rounds}", file=sys.stderr)
        before = run_case(peer_python, ["benchmark.peer", *size])
        ours = run_case(sys.executable, ["benchmark.recording_core", *size, "--seed", str(number), *options])
        after = run_case(peer_python, ["benchmark.peer", *size])
        results.append({**ours, "peer_ms": (before["step_ms"] + after["step_ms"]) / 2})
    print(f"\nRecording the warehouse with {robots} robots: median (least to most) of {rounds} rounds, a seed each\n")
    for key, title in FIGURES.items():
        print(f"{title:<46}{spread([result[key] for result in results], '.2f')}")
    for title, top, bottom, most in RATIOS:
        ratios = [result[top] / result[bottom] for result in results]
        verdict = ""
        if robots == 1000 and most is not None:
            verdict = f"at most {most}: {'met' if median(ratios) <= most else 'MISSED'}"
        print(f"{title:<46}{spread(ratios, '.2f'):<26}{verdict}".rstrip())


def main() -> None:
    run(*options_beside_peer("recording", __doc__, "recording_core", ROUNDS))


if __name__ == "__main__":
    main()
