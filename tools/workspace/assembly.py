"""The workspace, bottom to top: ROS 2, stand-ins for the interface packages that it lacks, our packages."""

from workspace import environment, preflight, stand_ins, underlay
from workspace.environment import Environment
from workspace.folders import claimed
from workspace.overlay import Overlay
from workspace.paths import LOCKS, SOURCES, WIRE_FACTS, WORKSPACE
from workspace.venvs import Venv


class Workspace:
    def __init__(self) -> None:
        self._callers = environment.callers()
        self.ros = underlay.detect(self._callers)
        # A folder for each, so that going between a sourced and a plain shell rebuilds nothing.
        self.folder = WORKSPACE / self.ros.name
        self.venv = Venv(self.folder / "venv")
        self.stand_ins = Overlay(self.folder / "stand_ins" / "src", self.folder / "stand_ins")
        self.packages = Overlay(SOURCES, self.folder / "packages")

    def install(self, *more_locks: str) -> None:
        """Set up the Python environment, with ROS 2 in it if none is sourced."""
        preflight.require_plain_path()
        with claimed(self.folder, self.ros.origin, self.ros.check):
            self.ros.install(self.venv)
            for lock in more_locks:
                self.venv.install(LOCKS / f"{lock}.txt")

    def update(self, *more_locks: str) -> None:
        """Set up and build whatever is missing or out of date."""
        self.install(*more_locks)
        with claimed(self.folder, self.ros.origin):
            pins = (LOCKS / f"{self.ros.name}.txt").read_text()
            env = self.ros_environment()
            absent = [row for row in stand_ins.read_table(WIRE_FACTS) if not underlay.find_package(row.package, env)]
            # Only the wheels' rosidl is pinned.
            stand_ins.write_packages(absent, self.stand_ins.sources, joined=isinstance(self.ros, underlay.Wheels))
            self.stand_ins.build(env, pins)
            self.packages.build(self.stand_ins.activated(env), pins)

    def ros_environment(self) -> Environment:
        return self.ros.activated(self.venv, self._callers)

    def environment(self) -> Environment:
        return self.packages.activated(self.stand_ins.activated(self.ros_environment()))
