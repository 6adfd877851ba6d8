"""The grasps and placements that the arm can reach, with the motions that lead to them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import numpy as np

from caprig.monitors.conditions.terms import At, Inside
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.solid import Solid
from caprig.skills.control.contacts import Contact
from caprig.skills.control.motion import Motion, Touch, plan_approach
from caprig.skills.planning.grasps import Grasp, may_creep, may_swing
from caprig.skills.planning.hand_model import MARGIN
from caprig.skills.planning.obstacles import UP, Obstacles, shifted
from caprig.skills.planning.orientations import SAME_WAY_UP, nearest_stable, resting_ups, settled_up
from caprig.skills.planning.pairs import PairSampler, Placement
from caprig.skills.planning.placements import ANYWHERE, PlacementGoal
from caprig.skills.planning.viewfinder import watching_height
from caprig.skills.planning.ways_out import way_out
from caprig.skills.runtime.context import SkillContext

_MOST_FAILURES, _MOST_CONSIDERED = 120, 8000
_HEADROOM = 0.025
_NEAR_IT, _NEAR = 2 * MARGIN, 3.5 * MARGIN
"""Perception may be off by this much for the object, and for a neighbour that it partly hides."""
_FEELING_IN = Touch(force=8.0, speed=0.045)
_FEELING_DOWN = Touch(force=5.0, speed=0.03, before=4 * MARGIN, beyond=1.3 * MARGIN)
_SAG = 0.04
"""A load that swings between the pads may hang this much lower."""
_CAREFUL_PACE = 0.6
_MOST_STOPOVERS, _TRIES_PER_STOPOVER = 7, 2

_Option = TypeVar("_Option")
_Planned = TypeVar("_Planned")


@dataclass(frozen=True, eq=False)
class Approach:
    motion: Motion
    legs: list[Trajectory]


@dataclass(frozen=True, eq=False)
class Pickup:
    grasp: Grasp
    approach: Approach
    turns: bool = False
    """The object is to be turned about a level axis before it is set down."""


class TransferPlanner:
    """For one object, and good until something moves. `problem` says why the best option was no use."""

    def __init__(
        self, context: SkillContext, track: Track, reserved: Sequence[Solid] = (), solid: Solid | None = None
    ) -> None:
        self._context, self._track, self._reserved = context, track, reserved
        self._pairs = PairSampler(context, track, reserved, solid)
        self._solid, self._obstacles = self._pairs.solid, self._pairs.obstacles
        self._failed: set[tuple[object, ...]] = set()
        self.problem: PlanError | None = None

    def pickups(self, given: Grasp | None = None) -> Iterator[Pickup]:
        """With no place in mind."""
        if given:
            return self._possible([given], lambda grasp: Pickup(grasp, self._to_given(grasp)))
        return self._possible(self.grasps(), lambda grasp: self.pickup(grasp, turns=False))

    def grasps(self) -> Iterator[Grasp]:
        return self._pairs.grasps()

    def pickup(self, grasp: Grasp, turns: bool) -> Pickup:
        """Raises PlanError."""
        return Pickup(grasp, self._to_grasp(grasp), turns)

    def pickups_for(self, goal: PlacementGoal) -> Iterator[Pickup]:
        """Those from which the arm can bring it there."""
        return (pickup for pickup, _ in self._transfers(goal))

    def set_downs(
        self, goal: PlacementGoal, earlier: "TransferPlanner | None" = None
    ) -> Iterator[tuple[Placement, Approach]]:
        """For the object in the hand. The `earlier` planner is the one that chose its grasp."""
        if earlier:
            self._pairs.inherit(earlier._pairs)
        return self._possible(self._pairs.placements(goal), lambda one: (one, self._to_placement(one)))

    def has_room(self, goal: PlacementGoal) -> bool:
        """For the object alone."""
        return bool(len(self._pairs.places(goal).costs))

    def standing_first(self, grasp: Grasp) -> PlacementGoal | None:
        """If its weight would twist it out of that grasp on a long way: where it rests as it would hang."""
        hanging = (grasp.T_base_tool[:3, 3] - self._solid.centre_of_mass) @ self._solid.rotation
        hanging /= max(float(np.linalg.norm(hanging)), 1e-9)
        if not may_creep(self._solid, grasp.T_base_tool):
            return None
        up = nearest_stable(self._solid.model, hanging)
        return PlacementGoal(ANYWHERE, up=up) if up @ hanging > SAME_WAY_UP else None

    def stopover(self, goal: PlacementGoal) -> PlacementGoal | None:
        """Where to set it down first, so that a second grasp can bring it to the goal."""
        now = settled_up(self._solid)
        ups = [now, *(up for up in resting_ups(self._solid.model) if up @ now < SAME_WAY_UP)]
        if goal.up is None and now @ UP > SAME_WAY_UP and not isinstance(goal.place, Inside):
            ups = [now]  # Nobody who asks for a bottle on a shelf wants it lying.
        if goal.up is not None:
            # Half way round is the likeliest to serve.
            wanted = goal.up
            ups.sort(key=lambda up: round(float(max(-(up @ now), -(up @ wanted))), 1))
        for up in ups[:_MOST_STOPOVERS]:
            self._failed.clear()
            headings: list[Array] = []
            for _, placement in islice(
                self._transfers(PlacementGoal(ANYWHERE, up=up)), 4 * _TRIES_PER_STOPOVER
            ):
                solid = placement.solid.at(
                    transform(-placement.solid.bottom * UP) @ placement.solid.T_base_solid
                )
                if any(np.trace(other.T @ solid.rotation) > 2 for other in headings):
                    continue
                headings.append(solid.rotation)
                then = TransferPlanner(self._context, self._track, self._reserved, solid)
                if next(then.pickups_for(goal), None):
                    x, y, _ = solid.position.tolist()
                    return PlacementGoal(At(where=(x, y)), solid.yaw, up)
                if len(headings) == _TRIES_PER_STOPOVER:
                    break
        return None

    def _transfers(self, goal: PlacementGoal) -> Iterator[tuple[Pickup, Placement]]:
        approaches: dict[Grasp, Approach] = {}

        def planned(placement: Placement) -> tuple[Pickup, Placement]:
            grasp = placement.grasp
            self._require_hopeful("placement", placement.T_base_tool)
            if grasp not in approaches:
                approaches[grasp] = self._to_grasp(grasp)
            self._to_placement(placement)
            return Pickup(grasp, approaches[grasp], self._turns(placement)), placement

        return self._possible(self._pairs.placements(goal), planned)

    def _possible(
        self, candidates: Iterable[_Option], plan: Callable[[_Option], _Planned]
    ) -> Iterator[_Planned]:
        for candidate in islice(candidates, _MOST_CONSIDERED):
            if len(self._failed) >= _MOST_FAILURES:
                return
            try:
                yield plan(candidate)
            except PlanError as error:
                self.problem = self.problem or error

    def _to_grasp(self, grasp: Grasp) -> Approach:
        context, solid, T = self._context, self._solid, grasp.T_base_tool
        self._require_hopeful("grasp", T)
        with self._noting_failure("grasp", T):
            way = way_out(
                context.hand, self._obstacles.plus(solid), T, grasp.opening, height=self._watching(T)
            )
            lift = way_out(context.hand, self._obstacles, T, grasp.width or grasp.opening, solid)
        motion = Motion(T, way, opening=grasp.opening)
        # A scanned vessel is never quite round, and its yaw hardly shows.
        near = _NEAR if solid.is_container and not solid.model.is_symmetric else _NEAR_IT
        by_feel = max(
            self._within(Obstacles([solid]), near, motion), self._within(self._obstacles, _NEAR, motion)
        )
        if self._track.is_approximate:
            # The fingers may meet a part of it that the camera has not seen.
            within = solid.reach(-T[:3, 2]) + (T[:3, 3] - solid.position) @ T[:3, 2]
            by_feel = max(by_feel, float(within) + context.hand.gripper.tip + MARGIN)
        if by_feel:
            touch = replace(_FEELING_IN, before=by_feel)
            motion = replace(motion, contacts=Contact.SURFACE | Contact.SLIP, until=touch)
        return self._planned("grasp", motion, lift)

    def _within(self, obstacles: Obstacles, distance: float, motion: Motion) -> float:
        """For how much of its way in the hand is that near to one of them."""
        back = motion.approach[0]
        start, opening = shifted(motion.goal[None], back), motion.opening or 0.0
        share = float(self._context.hand.cast(obstacles, start, opening, -back, distance)[0])
        return (1 - share) * float(np.linalg.norm(back)) + MARGIN if share < 1 else 0.0

    def _to_given(self, grasp: Grasp) -> Approach:
        """The program answers for its own grasp, so the hand goes in even if no way seems free."""
        context, T = self._context, grasp.T_base_tool
        try:
            way = way_out(context.hand, self._obstacles.plus(self._solid), T, grasp.opening)
        except PlanError:
            way = [-2 * context.hand.gripper.finger[2] * T[:3, 2]]
        return self._planned("grasp", Motion(T, way, opening=grasp.opening))

    def _to_placement(self, placement: Placement) -> Approach:
        context, T, solid = self._context, placement.T_base_tool, placement.solid
        self._require_hopeful("placement", T)
        width = placement.grasp.width or placement.grasp.opening
        with self._noting_failure("placement", T):
            if placement.exit is None:
                way = way_out(context.hand, self._obstacles, T, width, solid, self._watching(T))
            elif context.hand.cast(self._obstacles, T[None], width, placement.exit, MARGIN / 2)[0] == 1:
                # A placement may leave the hand a little less than the whole margin.
                way = [placement.exit]
            else:
                raise PlanError("the hand has no room along the peg")
            leaving = way_out(context.hand, self._obstacles.plus(solid), T, width + 2 * MARGIN)
        may_sag = may_swing(solid, T) or may_swing(self._solid, placement.grasp.T_base_tool)
        # What has been tipped over may have turned between the pads.
        may_sag |= self._track.emptied is not None
        turns = self._turns(placement)
        motion = Motion(T, way, pace=_CAREFUL_PACE if turns or may_sag else 1.0)
        if may_creep(solid, T) or may_creep(self._solid, placement.grasp.T_base_tool):
            motion = replace(motion, carrying=Contact.SWING)
        # A squat block comes to no harm if it is let go a little too high or too low.
        is_squat = solid.top - solid.bottom < 2 * min(solid.size)
        is_sure = solid.model.is_symmetric and (self._track.size_is_exact or is_squat) and motion.pace == 1
        is_sure &= (
            bool(self._track.knows_up or np.ptp(solid.size) < MARGIN) and not self._track.is_approximate
        )
        near = self._within(self._obstacles, _NEAR_IT if is_sure else _NEAR, replace(motion, opening=width))
        near = near if placement.exit is None else float(np.linalg.norm(placement.exit))
        near = max(near, _SAG if may_sag or self._track.is_approximate else 0.0)
        if near or (not is_sure and placement.drop < MARGIN):
            touch = replace(_FEELING_IN, before=near) if near > _FEELING_DOWN.before else _FEELING_DOWN
            touch = replace(touch, beyond=0.0 if is_sure or placement.drop > MARGIN else _FEELING_DOWN.beyond)
            # The fingers must not go on into what bears the load.
            down = -touch.beyond * UP
            shares = context.hand.cast(self._pairs.with_table, T[None], width, down, 0.7 * MARGIN)
            touch = replace(touch, beyond=float(shares[0]) * touch.beyond)
            motion = replace(motion, contacts=Contact.SURFACE | Contact.SLIP, until=touch)
        return self._planned("placement", motion, leaving, width)

    def _planned(
        self, kind: str, motion: Motion, then: Sequence[Array] = (), width: float | None = None
    ) -> Approach:
        """The arm must also be able to leave by the way `then`."""
        context = self._context
        with self._noting_failure(kind, motion.goal):
            legs = plan_approach(context, motion, width)
            if then and not (len(then) == 1 and _is_parallel(then[0], motion.approach[0])):
                there = legs[-1].positions[-1]
                if motion.until:
                    there = context.routes.unchecked_line(there, motion.goal, None).positions[-1]
                T_there = context.routes.kinematics.tool_pose(there)
                context.routes.way_out(
                    T_there, then, motion.opening or width or context.width, there, exactly=True
                )
        return Approach(motion, legs)

    @contextmanager
    def _noting_failure(self, kind: str, T_base_tool: Array) -> Iterator[None]:
        try:
            yield
        except PlanError:
            self._failed.add(_key(kind, T_base_tool))
            raise

    def _require_hopeful(self, kind: str, T_base_tool: Array) -> None:
        if _key(kind, T_base_tool) in self._failed:
            raise self.problem or PlanError("the arm cannot get there")

    def _turns(self, placement: Placement) -> bool:
        return bool(placement.solid.rotation[2] @ self._solid.rotation[2] < SAME_WAY_UP)

    def _watching(self, T_base_tool: Array) -> float:
        """The height from which a wrist camera has the place in view."""
        height = watching_height(self._context.cell)
        return float(T_base_tool[2, 3]) + height + _HEADROOM if height else 0.0


def _key(kind: str, T_base_tool: Array) -> tuple[object, ...]:
    """Equal for poses so alike that the arm would fail at them alike."""
    steps = np.concatenate(
        [T_base_tool[:3, 3] / (0.06, 0.06, 0.02), 3 * T_base_tool[:3, 2], T_base_tool[:3, 1]]
    )
    return kind, *np.rint(steps).astype(int).tolist()


def _is_parallel(first: Array, second: Array) -> bool:
    return bool(first @ second > 0.99 * np.linalg.norm(first) * np.linalg.norm(second))
