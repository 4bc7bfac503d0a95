"""A dispatch rule of your own, which shares the work evenly, beside the built-in one."""

from collections.abc import Sequence
from typing import Any

from pybullet_fleet_core import Agent
from pybullet_fleet_core.scenario import Order, Results, Scenario


def take_turns(orders: Sequence[Order], robots: Sequence[Agent], state: Any) -> list[tuple[Order, Agent]]:
    """Give the oldest orders to the robots that have had the fewest."""
    given = state["given"]
    pairs = list(zip(orders, sorted(robots, key=lambda robot: given.get(robot.name, 0)), strict=False))
    for _, robot in pairs:
        given[robot.name] = given.get(robot.name, 0) + 1
    return pairs


def main() -> tuple[Results, Results]:
    scenario = Scenario.load("warehouse", robots=6, duration=300)
    built_in = scenario.run()
    own = scenario.run(dispatcher=take_turns, dispatcher_state={"given": {}})
    for name, results in (("nearest", built_in), ("take turns", own)):
        print(f"{name}: {results.tasks_done} orders, {results.distance_m / results.tasks_done:.0f} m for each")
    return built_in, own


if __name__ == "__main__":
    main()
