"""Timed joint trajectories, interpolated as ros2_control does: a cubic between each pair of knots."""

from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Array

BRAKING_SHARE = 0.6
"""Of each acceleration limit. A path that may have to be braked on must use no more than the rest."""


def braking_time(speeds: Array, max_acceleration: Array) -> float:
    """The clock's rate falls as a smoothstep, whose steepest slope is 1.5 over its length."""
    return float((1.5 * speeds / (BRAKING_SHARE * max_acceleration)).max())


@dataclass(frozen=True, eq=False)
class Trajectory:
    times: Array
    """(n,), rising from 0."""
    positions: Array
    """(n, joints)."""
    velocities: Array
    """(n, joints)."""

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def moving_time(self) -> float:
        """Its duration without any rest at its end."""
        moving = (self.positions != self.positions[-1]).any(axis=1) | self.velocities.any(axis=1)
        return float(self.times[min(np.flatnonzero(moving).max(initial=-1) + 1, len(self.times) - 1)])

    def at(self, times: Array) -> "Trajectory":
        """The same motion with knots at `times`. It holds still after its end."""
        index = np.clip(np.searchsorted(self.times, times, side="right") - 1, 0, len(self.times) - 2)
        span = np.diff(self.times)[index, None]
        u = np.clip((times - self.times[index])[:, None] / span, 0.0, 1.0)
        start, rise = self.positions[index], np.diff(self.positions, axis=0)[index]
        first, last = self.velocities[index] * span, self.velocities[index + 1] * span
        square, cube = 3 * rise - 2 * first - last, first + last - 2 * rise
        positions = start + u * (first + u * (square + u * cube))
        return Trajectory(times, positions, (first + u * (2 * square + 3 * u * cube)) / span)

    def backwards(self) -> "Trajectory":
        return Trajectory(self.duration - self.times[::-1], self.positions[::-1], -self.velocities[::-1])

    def slowed(self, rate: float) -> "Trajectory":
        """The same path at that share of the speed."""
        return Trajectory(self.times / rate, self.positions, self.velocities * rate)

    def refined(self, step: float) -> "Trajectory":
        """The same motion with its own knots and more, at most `step` seconds apart."""
        pieces = np.concatenate([[0], np.cumsum(np.ceil(np.diff(self.times) / step))])
        return self.at(np.interp(np.arange(pieces[-1] + 1), pieces, self.times))

    def accelerations(self) -> tuple[Array, Array]:
        """At the start and at the end of each piece, (n - 1, joints) each; linear in between."""
        span = np.diff(self.times)[:, None]
        mean, first, last = np.diff(self.positions, axis=0) / span, self.velocities[:-1], self.velocities[1:]
        return (6 * mean - 4 * first - 2 * last) / span, (2 * first + 4 * last - 6 * mean) / span

    def position_hull(self) -> Array:
        """Each piece's Bezier control points (4, n - 1, joints). It never leaves their range."""
        lead = np.diff(self.times)[:, None] / 3
        start, end = self.positions[:-1], self.positions[1:]
        return np.stack([start, start + self.velocities[:-1] * lead, end - self.velocities[1:] * lead, end])

    def speed_bound(self) -> Array:
        """An upper bound (n - 1, joints) on each joint's speed in each piece, tight for short pieces."""
        steps = np.abs(np.diff(self.position_hull(), axis=0)).max(axis=0)
        bound: Array = steps * 3 / np.diff(self.times)[:, None]
        return bound

    def braking_from(self, time: float, max_acceleration: Array) -> "Trajectory":
        """A smooth stop that starts at `time` and stays on this path."""
        speed = np.abs(self.at(np.array([time])).velocities[0])
        length = max(0.06, braking_time(speed, max_acceleration))
        u = np.linspace(0.0, 1.0, 12)
        slowed = self.at(time + length * (u - u**3 + u**4 / 2))
        return Trajectory(
            u * length, slowed.positions, slowed.velocities * (1 - 3 * u**2 + 2 * u**3)[:, None]
        )
