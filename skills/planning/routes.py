"""Planning moves among the objects of the belief."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import numpy as np

from caprig.monitors.tracking.belief import Belief
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.planner import CLEARANCE, PlanError, Planner
from caprig.robot.motion.timing import timed
from caprig.robot.motion.trajectory import Trajectory
from caprig.skills.planning.survey_views import SurveyPlan, survey_plan, unseen_space
from caprig.skills.planning.viewfinder import Viewfinder

_TRAVEL, _APPROACH = 0.8, 0.4
"""Default speeds of free and of straight moves, as shares of the cell's limit."""
_PALM_SIDES = 0.02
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

    def rise(
        self, T_base_tool: Array, height: float, width: float, near: Array, exactly: bool = False
    ) -> Trajectory:
        """From the pose straight up to `height`, or less far where the arm's reach ends.

        It starts at joint positions `near` these, or `exactly` there. Objects below the wrist can touch only
        the hand and its load, whose room is for the caller to judge.
        """
        wrist = T_base_tool[2, 3] + self._cell.arm.gripper.throat + _PALM_SIDES
        self._surround(ignored=[track.name for track in self._belief.standing if track.solid.top < wrist])
        start = near if exactly else self._planner.reach(T_base_tool, near, width)
        rise, speed = max(height - T_base_tool[2, 3], 0.03), _APPROACH * self._cell.max_tool_speed

        def planned(share: float) -> Trajectory:
            return self._planner.straight(start, transform((0, 0, share * rise)) @ T_base_tool, width, speed)

        for share in (1.0, 0.6):
            with suppress(PlanError):
                return planned(share)
        return planned(0.3)

    def unchecked_line(self, start: Array, T_base_tool: Array, speed: float | None) -> Trajectory:
        knots = self._planner.line(start, T_base_tool)
        return timed(knots, self._cell.arm, self.kinematics, speed or _APPROACH * self._cell.max_tool_speed)

    def _surround(self, near: Sequence[Array] = (), ignored: Collection[str] = ()) -> None:
        """A container counts as filled, unless one of the tool poses `near` is at or in it."""
        obstacles = [] if self._belief.overview else [unseen_space(self._cell)]
        for track in self._belief.standing:
            solid = track.solid
            if track.name in ignored:
                continue
            obstacles += [(track.name, part) for part in solid.attached]
            if solid.is_container and any(
                solid.hull().distance(T[None, :3, 3])[0] < _AT_CONTAINER for T in near
            ):
                parts = solid.convex_parts()
                obstacles += [(track.name, part.at(solid.T_base_solid @ part.T_base_solid)) for part in parts]
            else:
                obstacles.append((track.name, solid))
        self._planner.collider.surround(obstacles, self._belief.payload)
