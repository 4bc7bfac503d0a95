"""``get_entities``, ``get_entity_state``, ``get_entities_states``, ``set_entity_state`` and ``delete_entity``"""

from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from simulation_interfaces.msg import EntityState
from simulation_interfaces.srv import DeleteEntity, GetEntities, GetEntitiesStates, GetEntityState, SetEntityState
from std_msgs.msg import Header

from pybullet_fleet_core import Agent, Pose, SimObject
from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_core.geometry import quat_rotate_vector

from ...context import Context
from ...conversions import to_pose_message
from .answers import require_live, serve, unsupported
from .filters import chosen
from .poses import frame_pose, world_pose

_ROUNDING = 1e-6


class Entities:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._driven: set[Agent] = set()
        """The robots that were last given a twist."""
        serve(context, GetEntities, "get_entities", self._list)
        serve(context, GetEntityState, "get_entity_state", self._get)
        serve(context, GetEntitiesStates, "get_entities_states", self._get_many)
        serve(context, SetEntityState, "set_entity_state", self._set, changes=True)
        serve(context, DeleteEntity, "delete_entity", self._delete, changes=True)

    def _list(self, request: Any, response: Any) -> None:
        response.entities = [each.name for each in chosen(self._context.sim, request.filters)]

    def _get(self, request: Any, response: Any) -> None:
        response.state = self._state(self._context.sim[request.entity])

    def _get_many(self, request: Any, response: Any) -> None:
        entities = chosen(self._context.sim, request.filters)
        response.entities, response.states = [each.name for each in entities], list(map(self._state, entities))

    def _state(self, entity: SimObject) -> EntityState:
        x, y, z = entity.velocity
        return EntityState(
            header=Header(stamp=self._context.clock.stamp, frame_id=self._context.parameters.world_frame),
            pose=to_pose_message(entity.pose),
            twist=Twist(linear=Vector3(x=x, y=y, z=z), angular=Vector3(z=entity.angular_velocity)),
        )

    def _set(self, request: Any, response: Any) -> None:
        context, state = self._context, request.state
        require_live(context)
        entity, frame = context.sim[request.entity], frame_pose(context, state.header.frame_id)
        pose = world_pose(frame, state.pose, response.INVALID_POSE)
        twist, acceleration = _vectors(state.twist), _vectors(state.acceleration)
        if entity.collision_mode == "static" and (twist.any() or acceleration.any()):
            raise InvalidValueError(f"{entity.name!r} is static, so its twist and acceleration must be zero.")
        if twist.any():
            self._drive(entity, frame, pose, twist)
        elif isinstance(entity, Agent) and entity in self._driven:
            self._driven.remove(entity)
            if not entity.actions:
                entity.stop()
        entity.set_pose(pose)
        context.clock.nudge()

    def _drive(self, entity: SimObject, frame: Pose, pose: Pose, twist: Any) -> None:
        if not isinstance(entity, Agent):
            raise unsupported(f"Only a robot can be given a twist, and {entity.name!r} is none.")
        if not np.isfinite(twist).all():
            raise InvalidValueError("The twist must be finite.")
        own = Pose.from_xyz(0, 0, yaw=-pose.yaw) * frame
        (x, y, z), (roll, pitch, yaw) = quat_rotate_vector(own.orientation, twist).tolist()
        linear = x, y if entity.drive == "omni" else 0.0, 0.0 if entity.ground else z
        if max(abs(y - linear[1]), abs(z - linear[2]), abs(roll), abs(pitch)) > _ROUNDING:
            raise InvalidValueError(f"The {entity.drive} drive of {entity.name!r} cannot have that twist at that pose.")
        entity.set_velocity(linear, yaw, timeout=None)
        self._driven = {entity, *(each for each in self._driven if each.exists)}

    def _delete(self, request: Any, response: Any) -> None:
        require_live(self._context)
        self._context.sim[request.entity].remove()
        # Its name may be back at once, with another pose.
        self._context.clock.nudge()


def _vectors(message: Any) -> Any:
    return np.array([(each.x, each.y, each.z) for each in (message.linear, message.angular)])
