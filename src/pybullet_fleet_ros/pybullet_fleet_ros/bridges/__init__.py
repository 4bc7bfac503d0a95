"""One bridge for each concern. To add one, derive from `Bridge` and list it here."""

from .base import Bridge
from .clock import ClockBridge
from .cmd_vel import CmdVelBridge
from .collision_markers import CollisionMarkersBridge
from .collisions import CollisionsBridge
from .contacts import ContactsBridge
from .deadlocks import DeadlocksBridge
from .diagnostics import DiagnosticsBridge
from .faults import FaultsBridge
from .goals import GoalsBridge
from .joint_states import JointStatesBridge
from .markers import MarkersBridge
from .move_action import MoveActionBridge
from .move_many import MoveManyBridge
from .occupancy import OccupancyBridge
from .pause import PauseBridge
from .playback import PlaybackBridge
from .poses import PosesBridge
from .rmf import RmfBridge
from .robot import RobotBridge
from .robots import RobotsBridge
from .rpc import RpcBridge
from .scan import ScanBridge
from .scenario import ScenarioBridge
from .simulation import SimulationInterfacesBridge
from .snapshots import SnapshotsBridge
from .spawning import SpawningBridge
from .static_tf import StaticTfBridge
from .tf import TfBridge

__all__ = ["BRIDGES", "Bridge"]

# The clock is first, so that stamps do not run ahead of it. Results are after the state that they speak of.
BRIDGES: tuple[type[Bridge], ...] = (
    ClockBridge,
    # Before TF, which shows the odom frames that it starts.
    RobotBridge,
    TfBridge,
    PosesBridge,
    JointStatesBridge,
    CollisionsBridge,
    ContactsBridge,
    RmfBridge,
    StaticTfBridge,
    ScanBridge,
    MarkersBridge,
    CollisionMarkersBridge,
    OccupancyBridge,
    MoveActionBridge,
    MoveManyBridge,
    GoalsBridge,
    RobotsBridge,
    ScenarioBridge,
    PlaybackBridge,
    DeadlocksBridge,
    DiagnosticsBridge,
    CmdVelBridge,
    FaultsBridge,
    SpawningBridge,
    SnapshotsBridge,
    PauseBridge,
    RpcBridge,
    SimulationInterfacesBridge,
)
