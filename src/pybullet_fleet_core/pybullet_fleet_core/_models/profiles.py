"""Physics profiles. Snapshots store them by field name, so none may be renamed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PhysicsProfile:
    """How dynamic bodies are simulated: a world's ``<physics>`` element, or your own.

    Attributes:
        step_size: The longest substep, in seconds. A fleet step is cut into equal ones.
        real_time_factor: The pace that the node keeps unless it is given another. 0 is as fast as it can.
        island_threads: How many worker processes share the islands, the main one among them.
        thread_position_correction: Gazebo's wish for a thread of its own for that. It only gives a warning.
        gravity: In m/s², in the world's axes.
    """

    name: str = "default"
    step_size: float = 1 / 240
    real_time_factor: float = 1.0
    solver_iterations: int = 50
    island_threads: int = 1
    thread_position_correction: bool = False
    gravity: tuple[float, float, float] = (0.0, 0.0, -9.81)
