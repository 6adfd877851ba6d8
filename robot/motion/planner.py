"""Straight and collision-free moves."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from caprig.robot.geometry.transforms import Array, rotation_from_vector, rotation_vector, transform
from caprig.robot.model.cell import Cell
from caprig.robot.motion.collisions import Collider, Collision
from caprig.robot.motion.kinematics import LIMIT_MARGIN, Kinematics
from caprig.robot.motion.rrt import find_path
from caprig.robot.motion.timing import rounding, through, timed, timed_far
from caprig.robot.motion.trajectory import Trajectory

CLEARANCE, TIGHT_CLEARANCE = 0.012, 0.0015
"""A free move keeps the first where it can. A straight move, and any target, needs the second."""
_WAYPOINT_STEP, _WAYPOINT_TURN = 0.03, 0.2
_LARGEST_JOINT_STEP, _WORKSPACE_MARGIN = 0.5, 0.01
_ARCS = (0.08, 0.2, 0.35)


class PlanError(Exception):
    """There is no such move. The message says why."""


class Planner:
    """Avoids whatever its `collider` has been given."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self.kinematics, self.collider = Kinematics(cell), Collider(cell)

    def reach(self, T_base_tool: Array, near: Array, width: float) -> Array:
        """Collision-free joint positions for the pose."""
        collision = None
        for positions in self.kinematics.solutions(T_base_tool, near):
            if (collision := self.collider.collision_at(positions, width, TIGHT_CLEARANCE)) is None:
                return positions
        where = _where(T_base_tool)
        raise PlanError(f"at {where} {_would_end_in(collision)}" if collision else f"{where} is out of reach")

    def free(self, start: Array, goal: Array, width: float, speed: float) -> list[Trajectory]:
        """Moves that lead from `start` to `goal` round every obstacle."""
        blocked = self.collider.collision_at(goal, width, CLEARANCE + 0.001)
        clearance = max(blocked.distance - 0.001, TIGHT_CLEARANCE - 0.0005) if blocked else CLEARANCE
        # The ends are the caller's choice; the route keeps a margin for what lies between its samples.
        room = min(_WORKSPACE_MARGIN, self._least_room(np.array([start, goal]))) - 1e-6

        def clear(path: Array) -> bool:
            inside = self._least_room(path[::2]) >= room
            return inside and not self.collider.first_collision(path, width, clearance)

        def joins(a: Array, b: Array) -> bool:
            steps = max(math.ceil(np.abs(b - a).max() / _WAYPOINT_TURN), 4)
            return clear(np.linspace(a, b, 2 * steps + 1))

        for corners in self._simple_routes(start, goal):
            if clear(knots := rounding(corners)):
                return [timed_far(knots, self._cell.arm, self.kinematics, speed)]
        limits = self.kinematics.lower + LIMIT_MARGIN, self.kinematics.upper - LIMIT_MARGIN
        route = find_path(start, goal, limits, joins)
        if route is None:
            direct = self.collider.first_collision(np.array([start, goal]), width, clearance)
            cause = f": on the direct one {_would_hit(direct)}" if direct else ""
            raise PlanError(f"no free path leads to {_where(self.kinematics.tool_pose(goal))}{cause}")
        return [
            timed_far(rounding(np.array(leg)), self._cell.arm, self.kinematics, speed)
            for leg in pairwise(route)
        ]

    def straight(self, start: Array, T_base_tool: Array, width: float, speed: float) -> Trajectory:
        """A move of the tool frame along a line, turning evenly on the way."""
        knots = self.line(start, T_base_tool)
        if self._least_room(knots[-1:]) < min(TIGHT_CLEARANCE, self._least_room(knots[:1])):
            raise PlanError(f"the line to {_where(T_base_tool)} leaves the workspace")
        if collision := self.collider.first_collision(knots, width, TIGHT_CLEARANCE):
            at_end = self.collider.collision_at(knots[-1], width, TIGHT_CLEARANCE)
            outcome = _would_end_in(at_end) if at_end else _would_hit(collision)
            raise PlanError(f"on the line to {_where(T_base_tool)} {outcome}")
        return timed(knots, self._cell.arm, self.kinematics, speed)

    def line(self, start: Array, T_base_tool: Array) -> Array:
        """The knots of that line, not yet checked for collisions."""
        T_start = self.kinematics.tool_pose(start)
        shift = T_base_tool[:3, 3] - T_start[:3, 3]
        turn = rotation_vector(T_base_tool[:3, :3] @ T_start[:3, :3].T)
        count = max(
            2, math.ceil(math.hypot(*shift) / _WAYPOINT_STEP), math.ceil(math.hypot(*turn) / _WAYPOINT_TURN)
        )
        poses = [
            transform(T_start[:3, 3] + share * shift, rotation_from_vector(share * turn) @ T_start[:3, :3])
            for share in np.linspace(0.0, 1.0, min(count, 100) + 1)[1:]
        ]
        waypoints = self.along(start, poses)
        if len(waypoints) <= len(poses):
            where = _where(poses[len(waypoints) - 1])
            raise PlanError(f"the line to {_where(T_base_tool)} leaves the arm's reach at {where}")
        return self.through(waypoints)

    def through(self, waypoints: Array) -> Array:
        """The knots of a smooth path, which would swing past a limit that a waypoint is at."""
        ends = self.kinematics.lower + LIMIT_MARGIN, self.kinematics.upper - LIMIT_MARGIN
        return np.clip(
            through(waypoints), np.minimum(ends[0], waypoints[0]), np.maximum(ends[1], waypoints[0])
        )

    def along(self, start: Array, poses: Iterable[Array]) -> Array:
        """The start, and the joint positions at each of these near poses while the arm can follow."""
        waypoints, step = [start], np.zeros_like(start)
        for T in poses:
            positions = self.kinematics.solve(T, waypoints[-1] + step)
            if positions is None or np.abs(step := positions - waypoints[-1]).max() > _LARGEST_JOINT_STEP:
                break
            waypoints.append(positions)
        return np.array(waypoints)

    def _simple_routes(self, start: Array, goal: Array) -> Iterator[Array]:
        """The direct route, then higher and higher arcs."""
        yield np.array([start, goal])
        for height in _ARCS:
            raised = [self._raised(end, height) for end in (start, goal)]
            yield np.array([start, raised[0], raised[0], raised[1], raised[1], goal])

    def _raised(self, positions: Array, height: float) -> Array:
        """Higher, and drawn in towards the base where the arm cannot reach that high."""
        T = transform((0, 0, height)) @ self.kinematics.tool_pose(positions)
        for _ in range(4):
            if (raised := self.kinematics.solve(T, positions)) is not None:
                return raised
            T[:2, 3] *= 0.9
        return positions

    def _least_room(self, path: Array) -> float:
        """Between the tool frame and the workspace's walls."""
        return float(self._cell.workspace.room(self.kinematics.tool_positions(path)).min())


def _where(T: Array) -> str:
    return "({:.3f}, {:.3f}, {:.3f})".format(*T[:3, 3])


def _would_end_in(collision: Collision) -> str:
    return f"{_would_hit(collision)}, being {1000 * (collision.limit - collision.distance):.1f} mm too close"


def _would_hit(collision: Collision) -> str:
    return f"the {collision.first} would hit the {collision.second}"
