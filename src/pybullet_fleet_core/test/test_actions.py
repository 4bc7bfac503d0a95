from collections import Counter

import numpy as np
import pytest
from scenes import at, events_of, go, random_scene, robot, run

from pybullet_fleet_core import ActionStatus, ErrorCode, FleetError, MoveAction, Simulation


@pytest.fixture
def sim(backend):
    return Simulation(backend=backend)


def outcome(move):
    return move.status.name, move.error_code.name


def test_queued_actions_run_in_order(sim):
    agent, ended = robot(sim, "a", at(0, 0)), events_of(sim, "action_ended")
    first, second = go(agent, at(1, 0)), go(agent, at(1, 4))
    assert (first.status, first.distance_remaining) == (ActionStatus.PENDING, 1)
    sim.step(10)
    assert (first.status, second.status, agent.actions) == (ActionStatus.RUNNING, ActionStatus.PENDING, [first, second])
    assert first.distance_remaining == pytest.approx(0.5)
    run(sim, second)
    assert [(event.action, event.tick, event.names) for event in ended] == [(first, 20, ("a",)), (second, 60, ("a",))]
    assert outcome(second) == ("SUCCEEDED", "NONE")


def test_a_move_to_where_the_robot_is_succeeds_in_one_step(sim):
    move = robot(sim, "a", at(1, 2), drive="differential").add_action(MoveAction([at(1, 2.0005)]))
    sim.step()
    assert outcome(move) == ("SUCCEEDED", "NONE")


def test_canceling_a_queued_action_leaves_the_others(sim):
    agent = robot(sim, "a", at(0, 0))
    moves = [go(agent, at(x, 0)) for x in (1, 9, 2)]
    sim.step()
    moves[1].cancel()
    run(sim, *moves)
    assert [move.status.name for move in moves] == ["SUCCEEDED", "CANCELED", "SUCCEEDED"]
    assert agent.distance_driven == pytest.approx(2)


def test_cancel_after_the_end_changes_nothing(sim):
    ended, move = events_of(sim, "action_ended"), go(robot(sim, "a", at(0, 0)), at(1, 0))
    run(sim, move)
    move.cancel()
    assert (outcome(move), len(ended)) == (("SUCCEEDED", "NONE"), 1)


@pytest.mark.parametrize(
    ("interrupt", "expected"),
    [
        (lambda agent: agent.stop(), ("CANCELED", "CANCELED")),
        (lambda agent: agent.set_velocity((1, 0, 0)), ("CANCELED", "PREEMPTED")),
        (lambda agent: agent.add_action(MoveAction([at(0, 0)]), preempt=True), ("CANCELED", "PREEMPTED")),
        (lambda agent: agent.remove(), ("FAILED", "REMOVED")),
    ],
)
def test_an_interruption_ends_every_open_action_with_its_reason(sim, interrupt, expected):
    agent, ended = robot(sim, "a", at(0, 0)), events_of(sim, "action_ended")
    moves = [go(agent, at(5, 0)), go(agent, at(9, 0))]
    sim.step(5)
    interrupt(agent)
    assert [event.action for event in ended] == moves
    assert [outcome(move) for move in moves] == [expected] * 2
    assert all(move.error_msg for move in moves)


def test_a_ground_robot_that_is_set_on_another_floor_does_not_claim_to_have_arrived(sim):
    agent = robot(sim, "a", at(0, 0), drive="differential")
    moves = [go(agent, at(5, 0)), go(agent, at(9, 0))]
    sim.step(5)
    agent.set_pose(at(0, 0, 8))
    run(sim, *moves)
    assert [move.error_code for move in moves] == [ErrorCode.UNREACHABLE] * 2


def test_an_action_is_used_once(sim):
    a, b = robot(sim, "a", at(0, 0)), robot(sim, "b", at(0, 1))
    move = MoveAction([at(1, 0)])
    with pytest.raises(FleetError, match="runs once"):
        sim.group().add_actions([move, move])
    a.add_action(move)
    with pytest.raises(FleetError, match="runs once"):
        b.add_action(move)
    assert (a.actions, b.actions) == ([move], [])


def test_a_callback_can_chain_the_next_action(sim):
    agent = robot(sim, "a", at(0, 0))
    sim.on_event("action_ended", lambda _: go(agent, at(agent.pose.position[0] + 1, 0)))
    go(agent, at(1, 0))
    sim.step(60)
    assert agent.pose == at(3, 0)


@pytest.mark.parametrize("seed", range(4))
def test_every_action_ends_exactly_once_whatever_happens(seed):
    random, sim = np.random.default_rng(seed), random_scene(seed)
    ended = events_of(sim, "action_ended")
    moves, goals = [move for agent in sim.robots for move in agent.actions], {}
    sim.on_event("action_ended", lambda event: check_success(event))

    def check_success(event):
        if event.action.status is ActionStatus.SUCCEEDED and event.action in goals:
            assert sim[event.names[0]].pose.position == pytest.approx(goals.pop(event.action), abs=1e-3)

    for _ in range(150):
        agent, dice = sim.robots[random.integers(1, len(sim.robots))], random.integers(30)
        goal = at(*random.uniform(0, 9, 2))
        if dice == 0:
            agent.remove()
        elif dice < 3:
            agent.set_velocity((0.5, 0, 0))
        elif dice < 6:
            agent.set_pose(goal)
        elif dice < 12:
            moves[random.integers(len(moves))].cancel()
        else:
            moves.append(agent.add_action(MoveAction([goal]), preempt=bool(dice % 2)))
            goals[moves[-1]] = goal.position
        sim.step(int(random.integers(8)))
    run(sim, *moves)
    assert Counter(event.action for event in ended) == Counter(moves)
    assert {move.status.name for move in moves} == {"SUCCEEDED", "FAILED", "CANCELED"}
    assert all((move.error_code is ErrorCode.NONE) == (move.status is ActionStatus.SUCCEEDED) for move in moves)
