"""A hinge or a slide between two links of an object."""

from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Array, Vec2, Vec3, cross, rotation_from_vector, transform


@dataclass(frozen=True)
class Joint:
    """In the frame of the link that it moves. Its value is in radians for a hinge, and else in metres."""

    name: str
    is_hinge: bool
    axis: Vec3
    anchor: Vec3
    limits: Vec2
    lever: float = 1.0
    """The metres that the link's farthest point goes for each unit of value."""
    friction: float = 0.0
    damping: float = 0.0
    stiffness: float = 0.0
    rest: float = 0.0
    """The value at which its spring is slack."""

    def clip(self, value: float) -> float:
        return min(max(value, self.limits[0]), self.limits[1])

    def value_at(self, share: float) -> float:
        """A share of 0 is its zero, and 1 its farther limit."""
        zero = self.clip(0.0)
        return zero + share * (max(self.limits[::-1], key=abs) - zero)

    def share_of(self, value: float) -> float:
        return (value - self.value_at(0)) / (self.value_at(1) - self.value_at(0))

    @property
    def travel(self) -> float:
        """The metres that the link's farthest point goes from share 0 to share 1."""
        return abs(self.value_at(1) - self.value_at(0)) * self.lever

    def springs_back_from(self, value: float) -> bool:
        return self.stiffness * abs(value - self.clip(self.rest)) > self.friction

    def motion(self, change: float) -> Array:
        """The link's pose after that change of value, in its frame before."""
        step = np.multiply(self.axis, change)
        if not self.is_hinge:
            return transform(step)
        rotation = rotation_from_vector(step)
        return transform(self.anchor - rotation @ self.anchor, rotation)

    def velocities(self, points: Array) -> Array:
        """Of the link's points (n, 3), for each unit of value."""
        if self.is_hinge:
            return np.asarray(cross(self.axis, points - self.anchor))
        return np.zeros_like(points) + self.axis

    def change_between(self, before: Array, after: Array) -> float:
        """The change of value that best takes points (n, 3) from one place to the other."""
        if not self.is_hinge:
            return float((after - before).mean(axis=0) @ self.axis)
        first, last = self.velocities(before), self.velocities(after)
        return float(np.arctan2(cross(first, last).sum(axis=0) @ self.axis, (first * last).sum()))
