"""Clients of the standard services and actions."""

import math

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from ros_support import at, first, nanoseconds, xyz
from rosgraph_msgs.msg import Clock
from simulation_interfaces import srv
from simulation_interfaces.action import SimulateSteps
from simulation_interfaces.msg import EntityFilters, EntityState, Result, SimulationState
from std_msgs.msg import Header

from pybullet_fleet_ros.harness.client import Goal

STEP = 50_000_000
FOREVER = 2**64 - 1
SERVICES = {
    "get_simulator_features": srv.GetSimulatorFeatures,
    "spawn_entity": srv.SpawnEntity,
    "delete_entity": srv.DeleteEntity,
    "get_entities": srv.GetEntities,
    "get_entity_state": srv.GetEntityState,
    "get_entities_states": srv.GetEntitiesStates,
    "set_entity_state": srv.SetEntityState,
    "get_simulation_state": srv.GetSimulationState,
    "set_simulation_state": srv.SetSimulationState,
    "reset_simulation": srv.ResetSimulation,
    "step_simulation": srv.StepSimulation,
}


def good(response):
    assert (response.result.result, response.result.error_message) == (Result.RESULT_OK, "")
    return response


def stamped(pose, frame=""):
    return PoseStamped(header=Header(frame_id=frame), pose=pose)


def duration(seconds):
    return Duration(sec=math.floor(seconds), nanosec=round(seconds % 1 * 1e9))


class Standard:
    """Adds them to a client of the node."""

    def __init__(self, client):
        self.client, self.wait_for = client, client.wait_for
        self._services = {name: client.node.create_client(kind, name) for name, kind in SERVICES.items()}
        self._actions = {}
        self.wait_for(lambda: all(each.service_is_ready() for each in self._services.values()))
        self.action(SimulateSteps, "simulate_steps")

    def action(self, kind, name):
        if name not in self._actions:
            self._actions[name] = ActionClient(self.client.node, kind, name)
        self.wait_for(self._actions[name].server_is_ready)
        self.client.connect()
        return self._actions[name]

    def close(self):
        for action in self._actions.values():
            action.destroy()

    def send(self, kind, name, **fields):
        """A goal that the node has accepted."""
        goal = Goal(self._actions.get(name) or self.action(kind, name), kind.Goal(**fields))
        self.wait_for(lambda: goal.handle is not None)
        return goal

    def ask(self, service, /, **fields):
        return self._services[service].call_async(SERVICES[service].Request(**fields))

    def answer(self, future):
        self.wait_for(future.done)
        return future.result()

    def call(self, service, /, **fields):
        return self.answer(self.ask(service, **fields))

    def step(self, steps=1):
        good(self.call("step_simulation", steps=steps))

    def spawn(self, name, uri="diff_robot", pose=None, **fields):
        return good(self.call("spawn_entity", name=name, uri=uri, initial_pose=stamped(pose or at(0)), **fields))

    def names(self, **filters):
        return sorted(good(self.call("get_entities", filters=EntityFilters(**filters))).entities)

    def state_of(self, name):
        return good(self.call("get_entity_state", entity=name)).state

    def position(self, name):
        return xyz(self.state_of(name).pose.position)

    def put(self, name, pose, frame="", **fields):
        state = EntityState(header=Header(frame_id=frame), pose=pose, **fields)
        return self.call("set_entity_state", entity=name, state=state)

    def switch(self, state):
        return self.call("set_simulation_state", state=SimulationState(state=state))

    def state(self):
        return good(self.call("get_simulation_state")).state.state

    def time(self):
        return nanoseconds(first(self.client, Clock, "/clock").clock)
