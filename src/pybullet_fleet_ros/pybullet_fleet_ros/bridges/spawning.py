"""``fleet/spawn`` and ``fleet/remove``"""

from pybullet_fleet_core.errors import InvalidValueError
from pybullet_fleet_msgs.srv import Remove, Spawn

from ..context import Context
from ..conversions import to_poses
from .base import Bridge


class SpawningBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.serve(Spawn, "fleet/spawn", self._spawn)
        self.serve(Remove, "fleet/remove", self._remove)

    def _spawn(self, request: Spawn.Request, response: Spawn.Response) -> None:
        parameters = self.context.parameters
        robots = self.context.sim.spawn(
            request.model,
            to_poses("poses", request.poses, request.frame_id, parameters),
            names=request.names or None,
            drive=request.drive or None,
            max_speed=request.max_speed or None,
            max_accel=request.max_accel or None,
            max_angular_speed=request.max_angular_speed or None,
            max_angular_accel=request.max_angular_accel or None,
            ground=request.ground,
            collision_mode=request.collision_mode or "3d",
            dynamic=request.dynamic,
            resource_paths=parameters.resource_paths,
            trusted=False,
        )
        ros_names = self.context.roster.fleet.ros_names
        response.names = [robot.name for robot in robots]
        response.ros_names = [ros_names[robot.name] for robot in robots]

    def _remove(self, request: Remove.Request, response: Remove.Response) -> None:
        if not request.names:
            raise InvalidValueError("names must hold at least one name.")
        self.context.sim.group(request.names).remove()
