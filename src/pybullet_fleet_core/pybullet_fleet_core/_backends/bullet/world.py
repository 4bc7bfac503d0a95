"""One PyBullet client, which advances the batches that it is given."""

from __future__ import annotations

from collections.abc import Mapping
from time import perf_counter

from ..._models.description import Model
from ..dynamics.batch import Records
from ..dynamics.setup import Setup
from .bodies import Bodies
from .client import Client
from .contacts import Summary, closest_points, packed
from .drives import Drives
from .ground import Ground
from .overlaps import separate
from .props import Props
from .shapes import Collider, Shapes

_LITTER = 20_000
"""How many links PyBullet may make, beyond twice what a step needed, before it is reset to get their memory back."""


class World:
    """It keeps its bodies between steps, but as a cache only: a batch says all that there is to know of them."""

    def __init__(self, *, window: bool = False) -> None:
        self._client = Client(window=window)
        self._contents: _Contents | None = None

    def close(self) -> None:
        self._contents = None
        self._client.close()

    def reset(self) -> None:
        """Forget all bodies, so that the next step does not depend on those before it."""
        self._contents = None

    def step(
        self, setup: Setup, bodies: Records, joints: Records, models: Mapping[int, Model]
    ) -> tuple[Records, dict[str, float]]:
        """Advance the batch in place, and return its contacts and the seconds that each stage took."""
        contents, self._contents = self._contents, None
        try:
            if contents is None or not contents.suits(setup):
                contents = _Contents(self._client, setup)
            result = contents.step(setup, bodies, joints, models)
        except self._client.error:
            if not self._client.window or self._client.isConnected():
                raise
            # The user has closed the window, and the connection went with it.
            self._client.close()
            self._client = Client()
            return self.step(setup, bodies, joints, models)
        # After an error it stays forgotten, since nobody knows what PyBullet then holds.
        self._contents = contents
        return result


class _Contents:
    """All that a client holds between two resets."""

    def __init__(self, client: Client, setup: Setup) -> None:
        # The default world can also hold soft bodies, and pays for that in each substep.
        client.resetSimulation(client.RESET_USE_DISCRETE_DYNAMICS_WORLD)
        client.made = 0
        client.setGravity(*setup.profile.gravity)
        client.setPhysicsEngineParameter(
            fixedTimeStep=setup.substep,
            numSolverIterations=setup.profile.solver_iterations,
            useSplitImpulse=1,
            # By default only overlaps of more than 4 cm are split off.
            splitImpulsePenetrationThreshold=0.0,
            deterministicOverlappingPairs=1,
        )
        self._client, self._settings, self._needed = client, _settings(setup), 0
        self._colliders: dict[int, list[Collider]] = {}
        shapes = Shapes(client)
        self._ground = Ground(client, shapes, self._colliders)
        self._props = Props(client, shapes, self._colliders)
        self._bodies = Bodies(client, shapes, self._colliders)
        self._drives = Drives(client, self._colliders)

    def suits(self, setup: Setup) -> bool:
        return _settings(setup) == self._settings and self._client.made < _LITTER + 2 * self._needed

    def step(
        self, setup: Setup, bodies: Records, joints: Records, models: Mapping[int, Model]
    ) -> tuple[Records, dict[str, float]]:
        client, props, drives = self._client, self._props, self._drives
        began, made = perf_counter(), client.made
        self._ground.lay(setup.ground)
        props.update(setup, bodies, joints, models)
        placed = self._bodies.update(setup.substep, bodies, joints, models)
        members, start = self._bodies.members, bodies["pose"][:, :3].copy()
        self._needed = max(self._needed, client.made - made)
        dynamic = {member.body.number: member.body for member in members}
        self._ground.give_way(list(dynamic.values()), start)
        if placed:
            multibodies = {number for number, body in dynamic.items() if not body.rigid}
            multibodies.update(props.multibodies, self._ground.numbers)
            separate(client, placed, dynamic, multibodies)
        written = perf_counter()
        drives.begin(setup, members, bodies, joints)
        points, solving, gathering = [], 0.0, 0.0
        for substep in range(setup.substeps):
            drives.substep(substep)
            before = perf_counter()
            client.stepSimulation()
            between = perf_counter()
            points.append(packed(client.getContactPoints()))
            solving, gathering = solving + between - before, gathering + perf_counter() - between
            props.move(substep + 1)
        stepped = perf_counter()
        self._bodies.read(bodies, joints)
        read = perf_counter()
        summary = Summary(members, bodies, start, self._colliders)
        contacts = summary.of_solver(points)
        if setup.method == "closest_points":
            near = closest_points(client, members, bodies, self._colliders, setup.margin)
            contacts = summary.of_closest(near, contacts)
        return contacts, {
            "write": written - began,
            "drives": stepped - written - solving - gathering,
            "solve": solving,
            "read": read - stepped,
            "contacts": gathering + perf_counter() - read,
        }


def _settings(setup: Setup) -> tuple[object, ...]:
    return setup.substep, setup.profile.solver_iterations, setup.profile.gravity
