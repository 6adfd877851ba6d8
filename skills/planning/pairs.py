"""Choosing a grasp and a placement together, so that the hand has room at both."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from caprig.monitors.conditions.terms import Inside, InSlot
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.convex import Indices
from caprig.robot.geometry.transforms import Array, apply, invert
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.grasps import Grasp, grasps, lean_costs, lever_costs
from caprig.skills.planning.hand_model import MARGIN, half_turned
from caprig.skills.planning.obstacles import TABLE, UP, shifted
from caprig.skills.planning.placements import PlacementGoal, PlacementSampler, RestingPlaces
from caprig.skills.planning.ranking import best_of_each, cheapest_first, merged
from caprig.skills.runtime.context import SkillContext

RELEASE_SLACK = 0.004
"""How far each finger opens, at least, to let go."""
_HOVER = MARGIN / 2
"""An object is let go this far above its support, so that it is never pressed into it."""
_DROP_ONTO, _DROP_INTO, _PER_DROP = 0.004, 0.08, 3.0
_DROP_IF_IRREGULAR = 0.025
"""Its tilt in the hand is uncertain, so the fingers may seem to be below it. It is set down by feel."""
_WRIST_ROOM = 0.25
"""With its last joint nearer to the limit, the arm may get there and not rise again."""
_WRIST = 0.09
_MOST_GRASPS, _MOST_EXAMINED, _MOST_LEADERS = 900, 100, 200


@dataclass(frozen=True, eq=False)
class Placement:
    grasp: Grasp
    """The hand on the object as it is now."""
    T_base_tool: Array
    """Where the fingers open."""
    solid: Solid
    """The object then."""
    drop: float
    """How far it then falls."""
    is_firm: bool
    cost: float
    exit: Array | None = None
    """The only way in and out, as an offset, where it is on a peg."""

    @property
    def is_gentle(self) -> bool:
        """It is on its support, and will stay as it is."""
        return self.is_firm and self.drop < _DROP_ONTO


class PairSampler:
    """For an object as it is believed to be or, as `solid`, as it would be. It knows nothing of reach."""

    def __init__(
        self, context: SkillContext, track: Track, reserved: Sequence[Solid] = (), solid: Solid | None = None
    ) -> None:
        self._context, self._hand, self.solid = context, context.hand, solid or track.solid
        self._is_held, self._tried = solid is None and context.belief.held is track, track.tried_grasps
        self.obstacles = context.obstacles([track, *context.belief.loads(track.name)])
        self.with_table = self.obstacles.plus(TABLE)
        self._round_object = context.obstacles([track]) if solid is None else self.obstacles
        self._places: dict[PlacementGoal, RestingPlaces] = {}
        self._sampler = PlacementSampler(
            context.cell, context.belief.objects, self.obstacles, self.solid, reserved
        )

    def grasps(self) -> Iterator[Grasp]:
        """The one that the hand has, or all that it could take, with the fingers either way round."""
        context = self._context
        if self._is_held:
            return iter([Grasp(context.T_base_tool, context.width, context.width)])
        found = islice(grasps(self.solid, self._round_object, self._hand), _MOST_GRASPS)
        return merged((grasp.cost, self._either_way(grasp)) for grasp in found)

    def places(self, goal: PlacementGoal) -> RestingPlaces:
        if goal not in self._places:
            self._places[goal] = self._sampler.sample(goal)
        return self._places[goal]

    def inherit(self, earlier: "PairSampler") -> None:
        """The places that were found before it was picked up are good while nothing else has moved."""
        now, then = self.obstacles.solids, earlier.obstacles.solids
        if len(now) == len(then) and all(
            a.size == b.size and np.allclose(a.T_base_solid, b.T_base_solid, rtol=0, atol=MARGIN / 3)
            for a, b in zip(
                (*now, self.solid.at(earlier.solid.T_base_solid)), (*then, earlier.solid), strict=True
            )
        ):
            self._places |= earlier._places

    def placements(self, goal: PlacementGoal) -> Iterator[Placement]:
        """Best first, each with its grasp."""
        places = self.places(goal)
        if not len(places.costs):
            return iter(())
        each = 1 if places.exits is None else _MOST_LEADERS
        leaders = places.poses[best_of_each(places.groups, places.costs, each)[:_MOST_LEADERS]]
        objects = self._context.belief.objects
        falls_in = isinstance(goal.place, Inside | InSlot) and objects[goal.place.target].solid.opens_upwards
        onto = _DROP_IF_IRREGULAR if self._is_held and not self.solid.model.is_symmetric else _DROP_ONTO
        most = _DROP_INTO if falls_in else onto
        fitting = (grasp for grasp in self.grasps() if self._is_held or self._suits(grasp, leaders, most))
        return merged(
            (grasp.cost + places.costs[0], self._with_grasp(grasp, places, most))
            for grasp in islice(fitting, _MOST_EXAMINED)
        )

    def _either_way(self, grasp: Grasp) -> list[Grasp]:
        T = grasp.T_base_tool
        poses = T[None] if self._hand.is_lopsided else np.array([T, half_turned(T)])
        failures = sum(grasp.is_like(T_tried) for T_tried in self._tried)
        costs = grasp.cost + wrist_costs(self._context, poses) + 0.05 * failures
        return [replace(grasp, T_base_tool=poses[i], cost=float(costs[i])) for i in np.argsort(costs)]

    def _suits(self, grasp: Grasp, poses: Array, drop: float) -> bool:
        """A quick test: at one of these poses of the object, or that far above it, the hand has room."""
        tools = poses @ (invert(self.solid.T_base_solid) @ grasp.T_base_tool)
        tools = tools[np.isfinite(lean_costs(tools[:, :3, 3], tools[:, :3, 2]))]
        for lift in (drop, _DROP_ONTO) if drop > _DROP_ONTO else (drop,):
            raised = shifted(tools, lift * UP)
            raised = raised[self._hand.gaps(self.with_table, raised, grasp.width, MARGIN) > 0]
            # Under a roof it may fit, and leave no room for the arm.
            for way in (-raised[:, :3, 2], UP):
                if (self._hand.cast(self.obstacles, raised, grasp.width, _WRIST * way, 0.0) == 1).any():
                    return True
        return False

    def _with_grasp(self, grasp: Grasp, places: RestingPlaces, most: float) -> Iterator[Placement]:
        """The best of each group of places."""
        solid, T_grasp = self.solid, grasp.T_base_tool
        tools = shifted(places.poses @ invert(solid.T_base_solid) @ T_grasp, _HOVER * UP)
        weight = apply(invert(T_grasp), solid.centre_of_mass)
        both = np.vstack([T_grasp[None], tools])
        levers = lever_costs(solid, both[:, :3, :3] @ weight, both[:, :3, 1])
        bounds = grasp.cost + places.costs + np.maximum(levers[1:] - levers[0], 0.0)
        bounds += lean_costs(tools[:, :3, 3], tools[:, :3, 2]) + wrist_costs(self._context, tools) / 2
        # A little more room than letting go needs, so that the object can be picked up again.
        opening = min((grasp.width or grasp.opening) + 3 * RELEASE_SLACK, self._hand.gripper.max_width)

        def examine(batch: Indices) -> Iterable[Placement]:
            drops = self._drops(tools[batch], opening, most)
            costs = bounds[batch] + _PER_DROP * drops
            for index in best_of_each(places.groups[batch], costs, 1):
                i, lift = batch[index], drops[index] * UP
                there = solid.at(shifted(places.poses[i], lift + _HOVER * UP))
                firm, cost = bool(places.is_firm[i]), float(costs[index])
                way = None if places.exits is None else places.exits[i]
                yield Placement(grasp, shifted(tools[i], lift), there, float(drops[index]), firm, cost, way)

        yield from cheapest_first(bounds, examine)

    def _drops(self, tools: Array, opening: float, most: float) -> Array:
        """How far above each pose the hand has to stay: infinite if that is more than `most`."""
        hand, margin = self._hand, 0.8 * MARGIN
        drops = np.zeros(len(tools))
        blocked = hand.gaps(self.with_table, tools, opening, margin) < margin
        shares = hand.cast(self.with_table, shifted(tools[blocked], most * UP), opening, -most * UP, margin)
        drops[blocked] = np.where(shares > 0, most * (1 - shares), np.inf)
        return drops


def best_grasp(context: SkillContext, track: Track, *without: Track) -> Grasp | None:
    """Among the other objects, or as if some of them were gone."""
    return next(grasps(track.solid, context.obstacles([track, *without]), context.hand), None)


def wrist_costs(context: SkillContext, poses: Array) -> Array:
    """A wrist near the middle of its range can still turn either way, and one near where it is, is quick."""
    kinematics = context.routes.kinematics
    angles = kinematics.wrist_angles(poses)
    room = np.minimum(angles - kinematics.lower[-1], kinematics.upper[-1] - angles)
    twist = np.abs(angles - kinematics.wrist_middle) + 0.5 * np.abs(angles - context.positions[-1])
    return np.asarray(0.001 * twist + 0.1 * (room < _WRIST_ROOM))
