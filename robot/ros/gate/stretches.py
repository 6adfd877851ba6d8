"""Cutting a plan into goals that join without a step, and that each end at rest."""

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.motion.trajectory import Trajectory

PERIOD, LEAD = 0.1, 0.3
"""How often a stretch is sent, and how far ahead its tail begins."""
BACKDATING = 0.05
"""A goal starts this far in the past. One that starts in the controller's future begins from the reading."""
JOINING = 0.02
"""A goal repeats what the controller already has for this long, which covers its delivery."""
_SAME_KNOT = 0.001
_HARDEST, _SHORTEST_BRAKING = 0.9, 0.02


def stretch(
    plan: Trajectory, start: float, lead: float, max_acceleration: Array, hard: bool = False
) -> Trajectory:
    """The plan from `BACKDATING` before `start` until `lead` after it, and then braking.

    It brakes along the plan or, if `hard`, in a line and as fast as the joints may.
    """
    first, end = start - BACKDATING, min(start + lead, plan.duration)
    inner = plan.times[(plan.times > first + _SAME_KNOT) & (plan.times < end - _SAME_KNOT)]
    ahead = plan.at(np.array([first, *inner, max(end, first + _SAME_KNOT)]))
    parts = [(ahead.times - first, ahead.positions, ahead.velocities)]
    if end < plan.duration:
        tail = _hard_tail(ahead, max_acceleration) if hard else plan.braking_from(end, max_acceleration)
        parts.append((end - first + tail.times[1:], tail.positions[1:], tail.velocities[1:]))
    times, positions, velocities = (np.concatenate(column) for column in zip(*parts, strict=True))
    velocities[-1] = 0.0
    # The controller rejects a goal that ends in the past, so a short one rests for as long as it may be late.
    if times[-1] < (least := BACKDATING + LEAD - PERIOD) - _SAME_KNOT:
        times = np.append(times, least)
        positions, velocities = (np.vstack([rows, rows[-1]]) for rows in (positions, velocities))
    return Trajectory(times, positions, velocities)


def _hard_tail(before: Trajectory, max_acceleration: Array) -> Trajectory:
    position, velocity = before.positions[-1], before.velocities[-1]
    length = max(float((np.abs(velocity) / max_acceleration).max()) / _HARDEST, _SHORTEST_BRAKING)
    ends = np.array([position, position + velocity * length / 2])
    return Trajectory(np.array([0.0, length]), ends, np.array([velocity, 0 * velocity]))
