"""The invariants of dynamic bodies."""

from collections.abc import Iterator

from .actions import HUGE
from .physics import ENGINES, METHODS
from .state import State
from .table import NO_DRIVE, STATIC


def check_physics(state: State, live: set[int]) -> Iterator[tuple[object, str]]:
    """Each invariant, with what it is about. A later one may rely on those before it."""
    physics, table = state.physics, state.table
    yield physics.engine in ("", *ENGINES) and physics.method in METHODS, "physics settings"
    for each in (physics.profile, *physics.profiles):
        counts = 0 < each.solver_iterations <= 100_000 and 0 < each.island_threads <= 256
        yield counts and 1e-6 <= each.step_size < HUGE and len(each.gravity) == 3, "physics profiles"
    yield live.issuperset([*physics.bodies, *physics.frictions]) and (physics.engine or not physics.bodies), "bodies"
    yield all(0 <= friction < HUGE for friction in physics.frictions.values()), "frictions"
    for row, body in physics.bodies.items():
        joints, guide = state.joints.count[row], body.guide
        yield len(body.spin) == 3 and len(body.joint_speeds) == joints and len(body.grasp) in (0, 7), "bodies"
        yield table.collision_mode[row] != STATIC, "bodies"
        if guide is None:
            yield not joints and table.drive[row] == NO_DRIVE, "guides"
        else:
            yield len(guide.joints) == joints and len(guide.velocity) == 3 and guide.stuck >= 0, "guides"
    yield (
        all(each.first in live and (each.second in live or each.second == -1) for each in physics.contacts),
        "contacts",
    )
