"""The ``<physics>`` elements of an SDF world, as profiles.

Only dynamic bodies use them, so a fault here never stops a load. It is kept, to be told when the profile is used.
"""

import math
from collections.abc import Iterator

from ..errors import ModelError
from .description import Vector
from .inertials import number_in
from .markup import Element
from .profiles import PhysicsProfile
from .text import quoted

_ENGINES = ("ode", "bullet", "dart")
_SDF_DEFAULTS = PhysicsProfile("default_physics", step_size=0.001, gravity=(0.0, 0.0, -9.8))
_TRUE = ("true", "1")


def read_profiles(world: Element) -> tuple[tuple[PhysicsProfile, ...], dict[str, tuple[str, ...]]]:
    """The profiles, the default one first, and by name what is not honoured of each.

    A world that gives nothing but its gravity has our default profile with that.
    """
    profiles: dict[str, PhysicsProfile] = {}
    warnings: dict[str, list[str]] = {}
    for physics in sorted(world.all("physics"), key=lambda each: each.get("default").lower() not in _TRUE):
        name = physics.get("name") or _SDF_DEFAULTS.name
        if name in profiles:
            warnings[name].append(f"{physics.place}: another profile of this name is ignored.")
            continue
        settings = _Settings(physics)
        profiles[name], warnings[name] = settings.profile(name, world), settings.warnings
    if not profiles and (gravity := world.first("gravity")):
        settings = _Settings(world)
        profile = PhysicsProfile(gravity=settings.gravity(gravity))
        profiles[profile.name], warnings[profile.name] = profile, settings.warnings
    return tuple(profiles.values()), {name: tuple(found) for name, found in warnings.items()}


class _Settings:
    """Reads one element, and keeps track of what it has looked at."""

    def __init__(self, physics: Element) -> None:
        self.physics = physics
        self.warnings: list[str] = []
        self._seen: set[Element] = set()

    def profile(self, name: str, world: Element) -> PhysicsProfile:
        physics, default = self.physics, _SDF_DEFAULTS
        if physics.get("default").lower() not in ("", "false", "0", *_TRUE):
            self._warn(physics, f"default must be true or false, got {quoted(physics.get('default'))}, so it is false")
        step = self._number(physics.first("max_step_size"), default.step_size, 1e-6, 1e3)
        profile = PhysicsProfile(
            name,
            step,
            self._pace(step),
            int(self._number(self._of_solver("iters"), default.solver_iterations, 1, 100_000, whole=True)),
            max(1, int(self._number(self._of_solver("island_threads"), 0, 0, 256, whole=True))),
            self._flag(self._of_solver("thread_position_correction")),
            # Until SDF 1.5 the gravity stood in the profile.
            self.gravity(physics.first("gravity") or world.first("gravity")),
        )
        for path, setting in self._unread(physics, ""):
            self._warn(setting, f"{path} is not simulated, and is ignored")
        return profile

    def gravity(self, element: Element | None) -> Vector:
        if element is not None:
            self._seen.add(element)
            try:
                x, y, z = element.numbers(3)
            except ModelError as error:
                self.warnings.append(f"{error} SDF's 0 0 -9.8 is used.")
            else:
                return x, y, z
        return _SDF_DEFAULTS.gravity

    def _pace(self, step: float) -> float:
        """Gazebo Classic is paced by the update rate, of which 0 is no limit, and later ones by the factor."""
        rate = self.physics.first("real_time_update_rate")
        by_rate = self._number(rate, math.nan, 0, 1e6) * step
        fallback = _SDF_DEFAULTS.real_time_factor if math.isnan(by_rate) else min(by_rate, 1e6)
        factor = self._number(self.physics.first("real_time_factor"), fallback, 0, 1e6)
        if rate and abs(by_rate - factor) > 0.01 * factor:
            self._warn(rate, f"it makes a real-time factor of {by_rate:g}, but {factor:g} is used")
        return factor

    def _of_solver(self, tag: str) -> Element | None:
        """From the profile's own engine, or else from another."""
        engines = sorted(_ENGINES, key=lambda engine: engine != self.physics.get("type"))
        return next(filter(None, (self.physics.first(engine, "solver", tag) for engine in engines)), None)

    def _number(self, element: Element | None, default: float, low: float, high: float, whole: bool = False) -> float:
        if element is None:
            return default
        self._seen.add(element)
        if low <= (value := number_in(element)) <= high and (value.is_integer() or not whole):
            return value
        wanted = f"a {'whole ' * whole}number from {low:g} to {high:g}"
        self._warn(element, f"{quoted(element.text)} is ignored, since it is not {wanted}")
        return default

    def _flag(self, element: Element | None) -> bool:
        if element is None:
            return False
        self._seen.add(element)
        if element.text.lower() not in ("false", "0", *_TRUE):
            self._warn(element, f"{quoted(element.text)} is ignored, since it is neither true nor false")
        return element.text.lower() in _TRUE

    def _unread(self, parent: Element, above: str) -> Iterator[tuple[str, Element]]:
        for child in parent.children:
            if child.text and child not in self._seen:
                yield above + child.tag, child
            yield from self._unread(child, f"{above}{child.tag}/")

    def _warn(self, element: Element, cause: str) -> None:
        self.warnings.append(f"{element.place}: {cause}.")
