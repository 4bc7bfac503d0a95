"""What robots carry. It keeps its place in the frame of the link that holds it."""

import numpy as np

from ..._state.ragged import spread
from ..._state.table import NO_DRIVE, Flags, Ints
from ...geometry import Floats, quat_from_rotvec, quat_multiply, quat_to_matrix, quat_to_yaw
from ..scene import FLEX, Scene, box_bounds
from . import collider
from .arrays import norm, rotate, turned, unit
from .bodies import Bodies, bounds_of, rest_boxes, spun_by
from .motion import Plan, displace, wrap


class Cargo:
    """The carried objects, and the poses of their carriers at the start of the step."""

    def __init__(self, scene: Scene) -> None:
        self._scene, table = scene, scene.state.table
        carried = np.flatnonzero(table.carrier >= 0)
        # A lift's load is raised with its cabin, outside the backend.
        self.rows = carried[table.drive[table.carrier[carried]] != NO_DRIVE]
        self._carriers = table.carrier[self.rows]
        self._pivots, self._yaws = table.position[self._carriers], table.yaw[self._carriers]

    def follow(self, bodies: Bodies, held: Flags) -> None:
        """Keep them in place once their carriers have moved, and tell `bodies` how that sweeps them."""
        scene, rows, carriers, table = self._scene, self.rows, self._carriers, self._scene.state.table
        shift, turn = table.position[carriers] - self._pivots, wrap(table.yaw[carriers] - self._yaws)
        slide, spin = np.hsplit(scene.drag[rows] * (scene.flexing[carriers] & ~held[carriers])[:, None], 2)
        offset, none = table.position[rows] + slide - self._pivots, np.zeros(len(rows))
        plan = Plan(rows, shift + slide + (turned(offset, turn) - offset), np.zeros_like(shift), turn, none, none, none)
        here, there = bodies.plan_indices(plan)
        moved = np.column_stack([shift, turn, slide, spin])[there].any(axis=1)
        here, there = here[moved], there[moved]
        bodies.shift[here], bodies.turn[here], bodies.pivot[here] = shift[there], turn[there], self._pivots[there]
        bodies.slide[here], bodies.spin[here] = slide[there], spin[there]
        if (spun := spin.any(axis=1)).any():
            orientations = unit(quat_multiply(quat_from_rotvec(spin[spun]), table.orientation[rows[spun]]))
            table.orientation[rows[spun]], table.yaw[rows[spun]] = orientations, quat_to_yaw(orientations)
        displace(scene.state, plan)


class Laden:
    """The scene as the protective stop sees it: a robot and what is stowed on it are one body, in the robot's row."""

    def __init__(self, scene: Scene, cargo: Ints) -> None:
        self.scene, table = scene, scene.state.table
        passive = (table.drive[cargo] == NO_DRIVE) & ~scene.flexing[cargo]
        stowed = cargo[passive & (scene.kit[cargo] >= 0) & (scene.kit[table.carrier[cargo]] >= 0)]
        self.stowed = stowed[np.argsort(table.carrier[stowed], kind="stable")]
        self._carriers = table.carrier[self.stowed]
        self.bounds = np.zeros((scene.state.count, 9))
        """For each row the bounds of its kit, grown to hold its cargo. Zero if it has no kit."""
        solid = np.flatnonzero(scene.kit >= 0)
        self.bounds[solid] = bounds_of(scene, solid)
        if len(stowed):
            self._grow_bounds()

    def _grow_bounds(self) -> None:
        table, rows, carriers, bounds = self.scene.state.table, self.stowed, self._carriers, self.bounds
        inverse = quat_to_matrix(table.orientation[carriers]).transpose(0, 2, 1)
        position = rotate(inverse, table.position[rows] - table.position[carriers])
        centre, half = rest_boxes(bounds[rows], position, inverse @ quat_to_matrix(table.orientation[rows]))
        low, high, flex = bounds[:, :3] - bounds[:, 3:6], bounds[:, :3] + bounds[:, 3:6], bounds[:, FLEX].copy()
        slide, spin = np.hsplit(self.scene.drag[rows] * self.scene.flexing[carriers, None], 2)
        np.minimum.at(low, carriers, centre - half)
        np.maximum.at(high, carriers, centre + half)
        np.maximum.at(flex, carriers, norm(slide) + spun_by(spin, bounds[rows]))
        bounds[carriers] = box_bounds(low[carriers], high[carriers])
        bounds[:, FLEX] = flex

    def _unpack(self, laden: Bodies) -> tuple[Bodies, Ints]:
        """Each body and all that is stowed on it, with the index into `laden` of each."""
        scene, index = self.scene, np.arange(len(laden.row))
        first, last = self._carriers.searchsorted(laden.row), self._carriers.searchsorted(laden.row, "right")
        at, owner = spread(first, last - first)
        if not len(at):
            return laden, index
        own, cargo = laden.take(index), laden.take(owner)
        own.bending &= bounds_of(scene, own.row)[:, FLEX] > 0
        true, carriers = Bodies.standing(scene.state, self.stowed[at]), Bodies.standing(scene.state, cargo.row)
        # The stop also asks about a robot as it will stand after its turn.
        if (posed := (cargo.rotation != carriers.rotation).any(axis=(1, 2))).any():
            turn, pivot = (cargo.rotation @ carriers.rotation.transpose(0, 2, 1))[posed], cargo.pivot[posed]
            true.position[posed] = pivot + rotate(turn, true.position[posed] - pivot)
            true.rotation[posed] = turn @ true.rotation[posed]
        cargo.row, cargo.position, cargo.rotation = true.row, true.position, true.rotation
        cargo.slide, cargo.spin = np.hsplit(scene.drag[true.row] * cargo.bending[:, None], 2)
        cargo.bending = true.bending
        return own.join(cargo), np.concatenate([index, owner])

    def _unpack_pairs(self, a: Bodies, b: Bodies) -> tuple[Bodies, Bodies, Ints]:
        ours, first = self._unpack(a)
        theirs, second = self._unpack(b.take(first))
        return ours.take(second), theirs, first[second]

    def first_touch(self, a: Bodies, b: Bodies, *, anew: bool) -> Floats:
        """As `collider.first_touch`. With `anew`, objects that touch already are left out."""
        ours, theirs, pair = self._unpack_pairs(a, b)
        first, times = np.full(len(a.row), np.inf), collider.first_touch(self.scene, ours, theirs)
        np.minimum.at(first, pair, np.where((times == 0) & anew, np.inf, times))
        return first

    def first_obstacle(self, a: Bodies, b: Bodies | None) -> tuple[Floats, Ints]:
        """As `collider.first_obstacle`."""
        if b is None:
            ours, pair = self._unpack(a)
            times, owners = collider.first_obstacle(self.scene, ours, None)
        else:
            ours, theirs, pair = self._unpack_pairs(a, b)
            times, owners = collider.first_obstacle(self.scene, ours, theirs)[0], b.row[pair]
        first = collider.least_of_each(pair, times, owners)
        return times[first], owners[first]
