"""Giving a joint path a smooth timing within the velocity, acceleration, jerk and tool-speed limits."""

from functools import lru_cache

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.model.profile import ArmProfile
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import Trajectory

_KNOTS = 33
_TIMES = np.linspace(0.0, 1.0, _KNOTS)
PROGRESS = _TIMES**3 * (10 - 15 * _TIMES + 6 * _TIMES**2)
"""How far along its path a move is at each knot: the minimum-jerk law."""

# The shares of each limit that a plan may use. The rest is for tracking, and for braking at any moment.
_VELOCITY_SHARE, _ACCELERATION_SHARE, _JERK_SHARE = 0.8, 0.35, 0.5
_SHORTEST = 0.25
_RAMP, _STEADY_STEP = 0.15, 0.04
"""Seconds to come up to a steady speed, so that the arm's own inertia does not feel like a touch."""
_LONG, _CRUISE_RAMP = 2.5, 0.28
"""A move of more seconds may cruise, after a ramp of this share of its time."""
_TOOL_JERK = 40.0
"""In m/s³. The joints could do far more, but would shake the arm and what it holds."""


def timed(knots: Array, arm: ArmProfile, kinematics: Kinematics, tool_speed: float) -> Trajectory:
    """The quickest rest-to-rest motion through `knots`, a path sampled at `PROGRESS`."""
    unit = Trajectory(_TIMES, knots, spline_slopes(_KNOTS, at_rest=True) @ knots)
    travel = np.linalg.norm(np.diff(kinematics.tool_positions(knots), axis=0), axis=1)
    duration = max(
        _SHORTEST,
        (60 * travel.sum() / _TOOL_JERK) ** (1 / 3),
        1.02 * travel.max() * (_KNOTS - 1) / tool_speed,
        _stretch_for_joints(unit, arm, kinematics),
        _turning_times(knots, arm, kinematics).max() * (_KNOTS - 1),
    )
    return Trajectory(_TIMES * duration, knots, unit.velocities / duration)


def timed_far(knots: Array, arm: ArmProfile, kinematics: Kinematics, tool_speed: float) -> Trajectory:
    """Like `timed`, but a long move cruises: the minimum-jerk law is at full speed for only a moment."""
    plain = timed(knots, arm, kinematics, tool_speed)
    if plain.duration < _LONG:
        return plain
    path = plain.at(np.linspace(0.0, plain.duration, 8 * _KNOTS)).positions
    tool = np.linalg.norm(np.diff(kinematics.tool_positions(path), axis=0), axis=1) / tool_speed
    joints = np.diff(path, axis=0) / arm.max_velocity / _VELOCITY_SHARE
    along = np.append(
        0.0,
        np.cumsum(
            np.linalg.norm(np.column_stack([tool, joints, _turning_times(path, arm, kinematics)]), 4, axis=1)
        ),
    )
    ramp = np.sin(np.pi / 2 * np.minimum(np.minimum(_TIMES, 1 - _TIMES) / _CRUISE_RAMP, 1.0)) ** 2
    covered = np.append(0.0, np.cumsum(ramp[1:] + ramp[:-1]))
    times = np.interp(covered / covered[-1] * along[-1], along, np.linspace(0.0, plain.duration, len(along)))
    even = plain.at(times).positions
    even[[0, -1]] = knots[[0, -1]]
    cruising = timed(even, arm, kinematics, tool_speed)
    cruising = cruising.slowed(min(cruising.duration / (0.8 * _LONG), 1.0))
    return min(plain, cruising, key=lambda trajectory: trajectory.duration)


def timed_steadily(
    line: Trajectory, arm: ArmProfile, kinematics: Kinematics, tool_speed: float
) -> Trajectory:
    """The same path with the tool at one speed, but for a short ramp at each end."""
    path = line.at(np.linspace(0.0, line.duration, 2 * _KNOTS)).positions
    along = np.append(
        0.0, np.cumsum(np.linalg.norm(np.diff(kinematics.tool_positions(path), axis=0), axis=1))
    )
    duration = max(along[-1] / tool_speed, _RAMP, line.duration - _RAMP) + _RAMP
    times = np.linspace(0.0, duration, round(duration / _STEADY_STEP) + 1)
    ramp = np.minimum(np.minimum(times, duration - times) / _RAMP, 1.0)
    covered = np.append(0.0, np.cumsum(ramp[1:] + ramp[:-1]))
    positions = np.column_stack([np.interp(covered * along[-1] / covered[-1], along, q) for q in path.T])
    steady = Trajectory(times, positions, spline_slopes(len(times), at_rest=True) @ positions / duration)
    # Near a singularity, a slow hand still asks much of the joints.
    return steady.slowed(1 / max(_stretch_for_joints(steady, arm, kinematics), 1.0))


def retraced(trajectory: Trajectory, kinematics: Kinematics) -> Trajectory:
    """Backwards, and slower if need be: a joint may leave its limit faster than it may near it."""
    back = trajectory.backwards()
    stretch = (back.speed_bound() / kinematics.speed_limits(back)).max() / _VELOCITY_SHARE
    return back.slowed(1 / stretch) if stretch > 1.01 else back


def _turning_times(path: Array, arm: ArmProfile, kinematics: Kinematics) -> Array:
    """The least that each step of the path takes at the hand's fastest turn."""
    if arm.max_turn_speed is None:
        return np.zeros(len(path) - 1)
    rotations = np.array([kinematics.tool_pose(positions)[:3, :3] for positions in path])
    cosines = ((rotations[1:] * rotations[:-1]).sum(axis=(1, 2)) - 1) / 2
    return np.asarray(np.arccos(cosines.clip(-1, 1)) / arm.max_turn_speed)


def _stretch_for_joints(trajectory: Trajectory, arm: ArmProfile, kinematics: Kinematics) -> float:
    """The factor on its time at which it takes the whole of a plan's share of some limit."""
    first, last = trajectory.accelerations()
    jerks = np.abs(last - first) / np.diff(trajectory.times)[:, None]
    return float(
        max(
            (trajectory.speed_bound() / kinematics.speed_limits(trajectory)).max() / _VELOCITY_SHARE,
            ((np.abs([first, last]) / arm.max_acceleration).max() / _ACCELERATION_SHARE) ** (1 / 2),
            ((jerks / arm.max_jerk).max() / _JERK_SHARE) ** (1 / 3),
        )
    )


def through(waypoints: Array) -> Array:
    """The knots of a cubic spline through three or more evenly spaced waypoints."""
    count = len(waypoints)
    spline = Trajectory(np.linspace(0, 1, count), waypoints, spline_slopes(count, at_rest=False) @ waypoints)
    return spline.at(PROGRESS).positions


def rounding(corners: Array) -> Array:
    """The knots of the Bezier curve that `corners` control; for two, the line between them."""
    points = np.repeat(corners[:, None], _KNOTS, axis=1)
    while len(points) > 1:
        points = points[:-1] + np.diff(points, axis=0) * PROGRESS[:, None]
    knots: Array = points[0]
    return knots


@lru_cache(maxsize=64)
def spline_slopes(count: int, at_rest: bool) -> Array:
    """The matrix from values at even steps over [0, 1] to the slopes that make their spline C2."""
    left = 4 * np.eye(count) + np.eye(count, k=1) + np.eye(count, k=-1)
    right = 3 * (np.eye(count, k=1) - np.eye(count, k=-1))
    left[[0, -1]], right[[0, -1]] = np.eye(count)[[0, -1]], 0.0
    if not at_rest:
        right[0, :3], right[-1, -3:] = (-1.5, 2.0, -0.5), (0.5, -2.0, 1.5)
    slopes: Array = np.linalg.solve(left, right) * (count - 1)
    return slopes
