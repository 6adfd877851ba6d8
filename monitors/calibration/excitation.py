"""A short motion that shows each joint's friction and each link's weight, where the arm will work."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from caprig.robot.geometry.transforms import Array, pointing_down, transform, yaw_of
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.planner import PlanError, Planner
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.safety.rules import Rules

_LOWEST = 0.15
"""A swing keeps the tool this far above the table."""
_HEIGHT, _SECONDS, _KNOTS = 0.32, 6.0, 121
_SWING, _WRIST_SWING = 0.14, 0.5
_SHARES = (1.0, 0.7, 0.5)


def excitation(cell: Cell, start: State) -> list[Trajectory]:
    """Moves from `start` and back. The joints swing at home and over two corners of the work area."""
    planner, rules, here, moves = Planner(cell), Rules(cell), start.positions, list[Trajectory]()
    for stop in [*_stops(cell, planner, start.width), start.positions]:
        with suppress(PlanError):
            if np.abs(stop - here).max() > 0.01:
                moves += planner.free(here, stop, start.width, cell.max_tool_speed)
                here = stop
            for swing in _swings(cell, planner, here) if stop is not start.positions else ():
                if not rules.against_trajectory(swing, State(0.0, here, 0 * here, None, start.width)):
                    moves.append(swing)
                    break
    return moves


def _stops(cell: Cell, planner: Planner, width: float) -> Iterator[Array]:
    yield (home := planner.kinematics.home)
    yaw = yaw_of(planner.kinematics.tool_pose(home))
    for side in (1, -1):
        T = transform(
            (*(cell.work_area.centre + 0.7 * side * cell.work_area.half), _HEIGHT), pointing_down(yaw)
        )
        with suppress(PlanError):
            yield planner.reach(T, home, width)


def _swings(cell: Cell, planner: Planner, centre: Array) -> Iterator[Trajectory]:
    """Largest first. Each joint has its own rate and phase, so that their torques can be told apart."""
    u, joints = np.linspace(0.0, 1.0, _KNOTS)[:, None], np.arange(len(centre))
    sizes = np.where(joints < len(centre) - 3, _SWING, _WRIST_SWING)
    waves = (
        sizes * np.sin(math.pi * u) ** 2 * np.sin(math.tau * (1.5 + 0.4 * (joints % 4)) * u + 2.0 * joints)
    )
    for share in _SHARES:
        positions, times = centre + share * waves, _SECONDS * u[:, 0]
        points, velocities = (
            planner.kinematics.tool_positions(positions),
            np.gradient(positions, times, axis=0),
        )
        velocities[[0, -1]] = 0.0
        speed = np.linalg.norm(np.gradient(points, times, axis=0), axis=1).max()
        if points[:, 2].min() > _LOWEST:
            yield Trajectory(times, positions, velocities).slowed(min(1.0, 0.9 * cell.max_tool_speed / speed))
