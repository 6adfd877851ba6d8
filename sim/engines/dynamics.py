"""What a world needs from a physics engine."""

from dataclasses import dataclass
from typing import Any, Protocol

from caprig.robot.geometry.transforms import Array

TOUCH = 0.0005
"""Surfaces this near each other are in contact."""


@dataclass(frozen=True)
class Touch:
    """A contact of one of the layout's bodies."""

    body: int
    other: int | str
    """Another body's index, or the name of the table or a finger; empty for anything else."""
    lift: float
    """The upward part of the normal that acts on `body`."""

    @classmethod
    def between(cls, first: int | str, second: int | str, lift: float) -> list["Touch"]:
        """One for each side that is a body. `lift` acts on the first."""
        sides = (first, second, lift), (second, first, -lift)
        return [cls(body, other, rise) for body, other, rise in sides if isinstance(body, int)]


class Dynamics(Protocol):
    """Bodies are numbered as in the layout. Vectors are in the base frame."""

    def step(self, positions: Array, velocities: Array) -> None:
        """One step for each row (steps, joints) of what the servos' springs and dampers aim at."""
        ...

    def aim_fingers(self, width: float, force: float) -> None:
        """A negative width keeps closed fingers pressing."""
        ...

    def positions(self) -> Array:
        """The arm's joints, the fingers, then each body's position and w, x, y, z, or its joint."""
        ...

    def velocities(self) -> Array:
        """The arm's joints, then the two fingers."""
        ...

    def efforts(self) -> Array:
        """What the arm's motors apply, gravity included."""
        ...

    def give_way(self) -> None:
        """In the next steps, the arm yields to whatever it presses on."""
        ...

    def twist(self, body: int) -> Array:
        """Its velocity, then its spin."""
        ...

    def touches(self, ticks_ago: int, posed: Any) -> list[Touch]:
        """`posed` shows that tick."""
        ...

    def forget(self, kept: int) -> None:
        """Only that many of the latest ticks will be asked about."""
        ...

    def push(self, body: int, force: Array, torque: Array) -> None:
        """At its centre of mass, until the next push."""
        ...

    def set_slippery(self, body: int, slippery: bool) -> None:
        """Take away, or give back, the friction between it and the fingers."""
        ...

    def move_prop(self, name: str, T_base_prop: Array) -> None: ...

    def arm_has_met(self, prop: str) -> bool:
        """In any step since the prop last moved: a bounce can be over within a tick."""
        ...
