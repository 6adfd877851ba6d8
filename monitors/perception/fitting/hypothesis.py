"""A guess at what stands where, and what a frame has to say about it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.surfaces import surface_of
from caprig.robot.geometry.transforms import Array, Vec3, vec3
from caprig.robot.objects.assembly import Assembly
from caprig.robot.objects.parts import Part
from caprig.robot.objects.solid import Solid

_ENOUGH = 5
_CONTRADICTED, _INTACT = 0.2, 0.88
_LEAST_OF_ITS_TONE = 0.3


@dataclass(frozen=True, eq=False)
class Hypothesis:
    part: Part
    solid: Solid
    tone: Vec3 | None
    """Its colour in full light as this camera shows it, from 0 to 255. A texture takes its place.

    None is for an object whose print is not known, and may show any colour.
    """

    @cached_property
    def surface(self) -> s.Surface:
        return surface_of(self.solid.model, self.tone)

    @cached_property
    def state(self) -> Array:
        return np.concatenate([self.solid.position, self.solid.size, [0.0], self.solid.rotation.ravel()])

    def at(self, solid: Solid) -> Self:
        return replace(self, solid=solid)

    def in_state(self, state: Array) -> Self:
        size, T = vec3(state[s.SIZE : s.ROUND]), s.pose_of(state)
        if np.abs(np.subtract(size, self.solid.size)).max() < 1e-9:
            return self.at(self.solid.at(T))
        model = self.solid.model
        return self.at(
            Solid(model.resized(size) if isinstance(model, Assembly) else self.part.sized(size), T)
        )


def solid_of(part: Part, size: Vec3, T_base_solid: Array) -> Solid:
    return Solid(part.sized(size), T_base_solid)


@dataclass(frozen=True)
class Sighting:
    """Counts of the pixels that a hypothesis covers."""

    gain: float
    hidden: float
    visible: float
    confirmed: float
    contradicted: float
    """The camera sees through these, or the background in them."""
    same_tone: float
    read: float
    same_depth: float

    @property
    def doubt(self) -> float:
        return self.contradicted / max(self.confirmed + self.contradicted, self.visible / 2, 1)

    @property
    def merit(self) -> float:
        """Its gain, less more for its misfits, so that covering two objects badly is worse than one well."""
        return self.gain - self.contradicted - (self.read - self.same_depth) / 2

    @property
    def in_view(self) -> float:
        """The share that nothing hides."""
        return self.visible / max(self.visible + self.hidden, 1)

    @property
    def tone_share(self) -> float:
        return self.same_tone / max(self.visible, 1)

    @property
    def depth_share(self) -> float:
        return self.same_depth / max(self.read, 1)

    @property
    def is_gone(self) -> bool:
        """Either nothing is there, or something of another colour is."""
        is_replaced = self.visible >= 4 * _ENOUGH and self.tone_share < _LEAST_OF_ITS_TONE
        # Of something in the table's colour few pixels tell, and a ripple turns some of those against it.
        is_intact = self.gain > 0 and min(self.tone_share, self.depth_share) > _INTACT
        return is_replaced or (self.contradicted >= _ENOUGH and self.doubt > _CONTRADICTED and not is_intact)

    @property
    def is_there(self) -> bool:
        return min(self.confirmed, self.same_tone) >= _ENOUGH and not self.is_gone
