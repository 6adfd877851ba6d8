"""Planning moves among the objects of the belief."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import takewhile

import numpy as np

from caprig.monitors.tracking.belief import Belief
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform, vec3
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.envelopes import envelope
from caprig.robot.motion.planner import CLEARANCE, TIGHT_CLEARANCE, PlanError, Planner
from caprig.robot.motion.timing import timed
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.hand_model import MARGIN, hand_of
from caprig.skills.planning.survey_views import SurveyPlan, survey_plan, unseen_space
from caprig.skills.planning.viewfinder import Viewfinder

_TRAVEL, _APPROACH = 0.8, 0.4
"""Default speeds of free and of straight moves, as shares of the cell's limit."""
_AT_CONTAINER = 0.04
_OTHER_POSTURE = 1.8


class Routes:
    def __init__(self, cell: Cell, belief: Belief) -> None:
        self._cell, self._belief, self._planner = cell, belief, Planner(cell)
        self.kinematics = self._planner.kinematics

    def reach(self, state: State, T_base_tool: Array) -> Array:
        """Joint positions for the pose that are clear of everything."""
        self._surround(near=[T_base_tool])
        return self._planner.reach(T_base_tool, state.positions, state.width)

    def free(self, state: State, goal: Array, speed: float | None) -> list[Trajectory]:
        if np.abs(goal - state.positions).max() < 1e-3:
            return []
        self._surround(near=[self.kinematics.tool_pose(end) for end in (state.positions, goal)])
        moves = self._planner.free(
            state.positions, goal, state.width, speed or _TRAVEL * self._cell.max_tool_speed
        )
        for move in () if self._belief.overview else moves:
            if self.kinematics.tool_positions(move.positions)[:, 2].min() < self._cell.camera.clear_height:
                raise PlanError("the only way there dips into space that the camera has not yet seen")
        return moves

    def reach_test(self) -> Callable[[Array], bool]:
        """Says whether the arm can take a pose on an empty table. It is good until the next plan is made."""
        self._planner.collider.surround([])
        known: dict[bytes, bool] = {}

        def reaches(T_base_tool: Array) -> bool:
            if (key := T_base_tool.round(3).tobytes()) not in known:
                known[key] = False
                with suppress(PlanError):
                    self._planner.reach(T_base_tool, self.kinematics.home, 0.0)
                    known[key] = True
            return known[key]

        return reaches

    def reach_to_look(self, state: State, T_base_tool: Array) -> Array:
        """Like `reach`, but in the arm's present posture, and with room to spare."""
        self._surround()
        if self._cell.workspace.room(T_base_tool[None, :3, 3])[0] > CLEARANCE:
            for guess in (state.positions, self.kinematics.natural_guess(T_base_tool, state.positions)):
                positions = self.kinematics.solve(T_base_tool, guess)
                if positions is None or np.abs(positions - guess).max() > _OTHER_POSTURE:
                    continue
                if not self._planner.collider.collision_at(positions, state.width, 2 * CLEARANCE):
                    return positions
        raise PlanError("the camera cannot be brought there")

    def survey_plan(self, finder: Viewfinder) -> SurveyPlan:
        """Among the objects, and with what the hand holds."""
        self._surround()
        return survey_plan(self._cell, self._planner, finder)

    def way_out(
        self,
        T_base_tool: Array,
        way: Sequence[Array],
        width: float,
        near: Array,
        exactly: bool = False,
        padding: float = MARGIN,
    ) -> list[Trajectory]:
        """From the pose in straight legs through the offsets `way`. The last ends early if the reach does.

        It starts at joint positions `near` these, or `exactly` there. The room of the hand and its load
        among the objects is for the caller to judge. The arm keeps `padding` for perception's error.
        """
        self._surround([T_base_tool], arm_padding=padding)
        start = near if exactly else self._planner.reach(T_base_tool, near, width)
        speed, legs = _APPROACH * self._cell.max_tool_speed, list[Trajectory]()

        def leg_to(offset: Array) -> Trajectory:
            here = legs[-1].positions[-1] if legs else start
            return self._planner.straight(here, transform(offset) @ T_base_tool, width, speed)

        for corner in way[:-1]:
            legs.append(leg_to(corner))
        before = way[-2] if legs else np.zeros(3)
        for share in (1.0, 0.6):
            with suppress(PlanError):
                return [*legs, leg_to(before + share * (way[-1] - before))]
        return [*legs, leg_to(before + 0.3 * (way[-1] - before))]

    def check_line(self, start: Array, T_base_tool: Array, width: float) -> None:
        """Raises PlanError unless the arm has room on it. The hand and its load may touch the objects."""
        self._surround([T_base_tool], arm_padding=MARGIN)
        self._planner.straight(start, T_base_tool, width, self._cell.max_tool_speed)

    def unchecked_line(self, start: Array, T_base_tool: Array, speed: float | None) -> Trajectory:
        knots = self._planner.line(start, T_base_tool)
        return timed(knots, self._cell.arm, self.kinematics, speed or _APPROACH * self._cell.max_tool_speed)

    def reach_along(self, start: Array, poses: Array, width: float, moving: Collection[Track]) -> int:
        """How many of the poses the arm can take in turn, clear of all but the objects that are `moving`.

        `start` is near the first. The hand's own room is for the caller to judge.
        """
        self._surround(list(poses[[0, -1]]), MARGIN, moving)
        first = self.kinematics.solve(poses[0], start)
        waypoints = [] if first is None else list[Array](self._planner.along(first, poses[1:]))
        collider = self._planner.collider
        free = takewhile(lambda q: not collider.collision_at(q, width, TIGHT_CLEARANCE + MARGIN), waypoints)
        within = takewhile(lambda T: self._cell.workspace.room(T[None, :3, 3])[0] > 0, poses)
        return min(len(list(free)), len(list(within)))

    def unchecked_path(self, start: Array, poses: Array, speed: float) -> Trajectory:
        """Smoothly through two or more poses, which are near each other and evenly spaced."""
        if len(waypoints := self._planner.along(start, poses)) <= len(poses):
            raise PlanError("the way leaves the arm's reach")
        return timed(
            self._planner.through(waypoints),
            self._cell.arm,
            self.kinematics,
            min(speed, self._cell.max_tool_speed),
        )

    def _surround(
        self, near: Sequence[Array] = (), arm_padding: float | None = None, without: Collection[Track] = ()
    ) -> None:
        """An object counts as its envelope, unless the hand at one of the tool poses `near` is beside it.

        With `arm_padding`, only the arm meets the objects, and keeps that much more room.
        """
        obstacles = [] if self._belief.overview else [unseen_space(self._cell)]
        payload = self._belief.payload
        reach = hand_of(self._cell).reach + (payload.radius if payload else 0.0)
        tools = np.array([T[:3, 3] for T in near]).reshape(-1, 3)
        for track in (track for track in self._belief.standing if track not in without):
            solid, parts = track.solid, track.solid.model.convex_parts
            # The hand enters a vessel's hollow only from close by, but a mesh's envelope may be far too big.
            within = _AT_CONTAINER if solid.model.is_symmetric else reach
            if len(parts) > 1 and (envelope(solid).distance(tools) < within).any():
                obstacles += [(track.name, Solid(model, solid.T_base_solid @ T)) for model, T in parts]
            else:
                obstacles.append((track.name, solid))
        if arm_padding is not None:
            obstacles = [(name, _padded(envelope(solid), arm_padding)) for name, solid in obstacles]
        self._planner.collider.surround(obstacles, payload, hand_meets_obstacles=arm_padding is None)


def _padded(solid: Solid, padding: float) -> Solid:
    return Solid(solid.model.resized(vec3(np.add(solid.size, 2 * padding))), solid.T_base_solid)
