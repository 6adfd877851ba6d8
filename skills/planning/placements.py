"""The poses in which an object would rest at a place, whichever way the hand holds it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from caprig.monitors.conditions.directions import FREE_SPOT
from caprig.monitors.conditions.places import (
    SPOT_TOLERANCE,
    UNDER_A_SITE,
    Objects,
    opens_sideways,
    point_of,
    slope_of,
    slot_of,
)
from caprig.monitors.conditions.terms import At, Hung, Inside, InSlot, On, Place
from caprig.monitors.tracking.track import symmetry
from caprig.robot.geometry.convex import Indices
from caprig.robot.geometry.transforms import Array, Mask, rotation_z, transform, wrap
from caprig.robot.model.cell import Cell
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.objects.footprint import depth_within, footprint, separation
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.cavity_placements import Landings, land_inside, leaning_rotations
from caprig.skills.planning.face_placements import land_in_cupboard, land_on_faces, land_on_slope
from caprig.skills.planning.hand_model import MARGIN
from caprig.skills.planning.hanging import threadings
from caprig.skills.planning.obstacles import TABLE, UP, Obstacles, grid, shifted
from caprig.skills.planning.orientations import SAME_WAY_UP, nearest_stable, resting_ups, righted, settled_up
from caprig.skills.planning.ranking import best_of_each, labels

ANYWHERE = At(where=FREE_SPOT)
LEEWAY = 0.012
_SAFE_GAP, _TIGHT = 3 * MARGIN, 0.06
_ROOMY = 0.035
_BEYOND_WORK_AREA = 0.05
_HIDDEN, _TURNED, _MOST_WAYS_UP = 0.04, 0.02, 6
_TURNS = (0, 6, -6, 12, 2, -2, 4, -4, 8, -8, 10, -10, 3, -3, 9, -9)
"""In 24ths of a circle."""
_REGION, _MOST_PER_REGION = 0.12, 16
_POINT = np.zeros((1, 3))


@dataclass(frozen=True, eq=False)
class PlacementGoal:
    place: Place
    yaw: float | None = None
    up: Array | None = None
    """The unit vector in the object's own frame that is to end upwards. Otherwise it stays as it rests."""
    leeway: float = LEEWAY
    """How far from an exact point it may go to find room."""


class RestingPlaces(NamedTuple):
    """n poses of the object, cheapest first."""

    poses: Array
    costs: Array
    groups: Indices
    """Alike for those that are turned the same way and lie in the same region."""
    is_firm: Mask
    """It stands on something level there, and will stay as it is."""
    exits: Array | None = None
    """See `Landings`."""


@dataclass(frozen=True)
class PlacementSampler:
    cell: Cell
    objects: Objects
    obstacles: Obstacles
    """All but the object and what rides on it."""
    solid: Solid
    reserved: Sequence[Solid] = ()
    """Room that a free spot must leave free."""

    def sample(self, goal: PlacementGoal) -> RestingPlaces:
        if isinstance(goal.place, Hung):
            found = list(
                threadings(self.solid, self.objects[goal.place.target].solid, self.obstacles.plus(TABLE))
            )
            found = found or [Landings(np.empty((0, 4, 4)), np.empty(0), np.empty(0, bool), np.empty((0, 3)))]
        elif slope := slope_of(goal.place, self.objects):
            found = list(land_on_slope(self.solid, *slope, self.obstacles))
        else:
            found = list(self._at_each_rotation(goal))
        poses, costs, is_firm = (np.concatenate([one[column] for one in found]) for column in range(3))
        exits = [one.exits for one in found if one.exits is not None]
        turns = np.repeat(np.arange(len(found)), [len(landings.costs) for landings in found])
        groups = labels(np.column_stack([turns, poses[:, :2, 3] / _REGION]))
        kept = best_of_each(groups, costs, 2 * _MOST_PER_REGION)
        costs[kept] += self._hidden_costs(poses[kept])
        kept = kept[best_of_each(groups[kept], costs[kept], _MOST_PER_REGION)]
        return RestingPlaces(
            poses[kept], costs[kept], groups[kept], is_firm[kept], np.vstack(exits)[kept] if exits else None
        )

    def _at_each_rotation(self, goal: PlacementGoal) -> Iterator[Landings]:
        model = self.solid.model
        up = settled_up(self.solid) if goal.up is None else nearest_stable(model, goal.up)
        level = self._at_origin(righted(self.solid, up))
        found = list(self._at_each_turn(goal, level))
        yield from found
        if goal.up is not None and model.ends_alike:
            yield from self._at_each_turn(goal, self._at_origin(righted(self.solid, -up)))
        if goal.up is not None or not isinstance(goal.place, Inside) or level.opens_upwards:
            return
        if any((np.isfinite(landings.costs) & landings.is_firm).any() for landings in found):
            return
        # It does not get down to the floor as it lies, but may on another face, or with one end.
        for other in (other for other in resting_ups(model)[:_MOST_WAYS_UP] if other @ up < SAME_WAY_UP):
            for landings in self._at_each_turn(goal, self._at_origin(righted(self.solid, other))):
                yield landings._replace(costs=np.where(landings.is_firm, landings.costs + _TURNED, np.inf))
        container = self.objects[goal.place.target].solid
        for rotation, cost in (
            leaning_rotations(level, container, goal.yaw is None) if container.opens_upwards else ()
        ):
            landings = self._landings(goal, self._at_origin(rotation))
            yield Landings(landings.poses, landings.costs + cost, np.zeros_like(landings.is_firm))

    def _at_each_turn(self, goal: PlacementGoal, level: Solid) -> Iterator[Landings]:
        period, known = symmetry(level), dict[float, Landings]()
        for turn, cost in self._turns(level, goal):
            rotation = rotation_z(turn) @ level.rotation
            # Turns after which it looks the same differ only for the hand.
            look = round((turn + 1e-6) % period, 4) if period else 0.0
            if look not in known:
                known[look] = self._landings(goal, self._at_origin(rotation))
            poses, costs, is_firm, _ = known[look]
            poses = poses.copy()
            poses[:, :3, :3] = rotation
            yield Landings(poses, costs + cost, is_firm)

    def _at_origin(self, rotation: Array) -> Solid:
        """With its centre over the origin and its underside at z = 0, so that shifts are its positions."""
        solid = self.solid.at(transform(rotation=rotation))
        return solid.at(transform(-solid.bottom * UP, rotation))

    def _turns(self, solid: Solid, goal: PlacementGoal) -> list[tuple[float, float]]:
        """Turns about the vertical from its present yaw, each with a cost."""
        place, first = goal.place, 0.0
        if goal.yaw is not None:
            period = symmetry(solid) or math.pi / 6
            count = round(2 * math.pi / period)
            return [(goal.yaw - solid.yaw + k * period, 0.003 * bool(k)) for k in range(count)]
        if isinstance(place, On | Inside | InSlot) and not self.objects[place.target].solid.is_round:
            first = wrap(self.objects[place.target].solid.yaw - solid.yaw, math.pi / 2)
        turns = [(first + k * math.pi / 12, 0.0001 * abs(k) + 0.005 * (k % 6 != 0)) for k in _TURNS]
        if not isinstance(place, InSlot):
            return turns
        turned = (solid.at(transform(rotation=rotation_z(turn) @ solid.rotation)) for turn, _ in turns)
        overhangs = [overhang(one, place, self.objects) for one in turned]
        # What fits its slot one way is never laid across it, where it would take its neighbours' room.
        return [turn for turn, over in zip(turns, overhangs, strict=True) if over < min(overhangs) + MARGIN]

    def _landings(self, goal: PlacementGoal, solid: Solid) -> Landings:
        place = goal.place
        centre = point_of(place, self.objects, self.cell.work_area, solid)
        if isinstance(place, InSlot) and (slot := slot_of(place, self.objects[place.target])).heights:
            base, offsets = self.objects[place.target].solid, self._in_slot(place, solid, max(slot.size) / 2)
            low, high = np.add(slot.heights, base.position[2]).tolist()
            heights, costs = (low - UNDER_A_SITE, high + UNDER_A_SITE), np.hypot(*offsets.T)
            if self._has_twin:
                offsets, costs = self._beside_the_middle(place, solid, offsets, costs)
            return land_on_faces(solid, base, self.obstacles, centre + offsets, costs, heights)
        if isinstance(place, Inside) and opens_sideways(self.objects[place.target].solid):
            return land_in_cupboard(solid, self.objects[place.target].solid, self.obstacles)
        if isinstance(place, Inside | InSlot):
            container = self.objects[place.target]
            is_drawer = container.linkage and container.linkage.link.joint
            whole = (
                container.linkage.whole_of(container.solid)
                if container.linkage and is_drawer
                else container.solid
            )
            contents = [t.solid for t in self.objects.values() if self._is_within(t.name, place.target)]
            contents = [other for other in contents if other in self.obstacles.solids]
            points = centre + self._in_slot(place, solid, goal.leeway) if isinstance(place, InSlot) else None
            landings = land_inside(solid, container.solid, contents, self.obstacles, points, whole.top)
            if is_drawer and not np.isfinite(landings.costs).any():
                # The handles of the drawers above are in the way, so it must come in under them.
                rim = float(container.solid.opening_centre[2])
                landings = land_inside(solid, container.solid, contents, self.obstacles, points, rim)
            off = 0.0 if points is None else 2 * np.linalg.norm(landings.poses[:, :2, 3] - centre, axis=1)
            return landings._replace(costs=landings.costs + off)
        if isinstance(place, On):
            base = self.objects[place.target].solid
            return self._on_level(solid, base.top, *_over_top(solid, base), base)
        if isinstance(place, At) and isinstance(place.where, str):
            return self._at_spot(place.where, centre, solid)
        offsets = grid(np.full(2, goal.leeway), 0.004)
        offsets = offsets[np.hypot(*offsets.T) <= goal.leeway]
        return self._on_level(solid, 0.0, centre + offsets, 2 * np.hypot(*offsets.T))

    def _at_spot(self, where: str, centre: Array, solid: Solid) -> Landings:
        area = self.cell.work_area
        if where == FREE_SPOT:
            points = centre + grid(area.half + 0.02, 0.025)
            costs = 0.05 * np.hypot(*(points - self.solid.position[:2]).T)
            outline = footprint(solid)
            for room in self.reserved:
                costs += separation(outline, footprint(room), points) < _ROOMY
            return self._on_level(solid, 0.0, points, costs, roomy=_ROOMY, per_crowding=10)
        offsets = grid(np.full(2, SPOT_TOLERANCE), 0.011)
        off = np.hypot(*offsets.T)
        within = (np.abs(centre + offsets - area.centre) < area.half + _BEYOND_WORK_AREA).all(axis=1)
        within &= off < SPOT_TOLERANCE - 4 * MARGIN
        return self._on_level(
            solid, 0.0, centre + offsets[within], off[within], roomy=4 * MARGIN, per_crowding=3
        )

    def _on_level(
        self,
        solid: Solid,
        height: float,
        points: Array,
        costs: Array,
        base: Solid | None = None,
        roomy: float = _SAFE_GAP,
        per_crowding: float = 0.0,
    ) -> Landings:
        """At points (n, 2) of a level surface: the table, or the top of a `base`."""
        poses = shifted(solid.T_base_solid, np.column_stack([points, np.full(len(points), height)]))
        # Whatever ends at that level may bear it too.
        others = Obstacles(s for s in self.obstacles.solids if s is not base and s.top > height + MARGIN / 2)
        room = (others if base else self.obstacles).gaps(outer_corners(solid.model), poses, roomy)
        # The camera's calibration can put an object a few millimetres off, so a tight fit is a last resort.
        costs = costs + per_crowding * (roomy - room) + _TIGHT * (room < _SAFE_GAP)
        return Landings(poses, np.where(room < MARGIN, np.inf, costs), np.full(len(poses), not solid.rolls))

    def _in_slot(self, place: InSlot, solid: Solid, leeway: float) -> Array:
        """Offsets (n, 2). It stays wholly in a slot that can hold it, and near the middle of any other."""
        tray = self.objects[place.target]
        axes, half = tray.solid.rotation.T[:2], np.array(slot_of(place, tray).size) / 2
        play = half - [solid.reach(axis) for axis in axes]
        within = np.minimum(np.where(play > 0, play / 2, np.inf), min(half.min() / 2, leeway))
        return np.asarray(grid(within, max(0.003, within.max() / 8)) @ axes[:, :2])

    @property
    def _has_twin(self) -> bool:
        return sum(thing.solid.size == self.solid.size for thing in self.objects.values()) > 1

    def _beside_the_middle(
        self, place: InSlot, solid: Solid, offsets: Array, costs: Array
    ) -> tuple[Array, Array]:
        """Where two fit side by side with their middles in the slot, it leaves room for the other."""
        owner = self.objects[place.target]
        for axis, size in zip(owner.solid.rotation.T[:2], slot_of(place, owner).size, strict=True):
            if (off := (solid.reach(axis) + solid.reach(-axis)) / 2 + _SAFE_GAP) < size / 2 - _SAFE_GAP:
                sides = np.outer((off, -off, off + MARGIN, -off - MARGIN), axis[:2])
                waste = np.full(len(sides), 3 * (off - min(solid.size) / 2 - _SAFE_GAP))
                return np.vstack([sides, offsets]), np.append(waste, costs + 4 * _TIGHT)
        return offsets, costs + 4 * _TIGHT

    def _is_within(self, name: str, container: str, seen: frozenset[str] = frozenset()) -> bool:
        beneath = self.objects[name].rests_on - seen
        return container in beneath or any(self._is_within(n, container, seen | {name}) for n in beneath)

    def _hidden_costs(self, poses: Array) -> Array:
        """For the share of it that a fixed camera would not see."""
        costs = np.zeros(len(poses))
        if self.cell.camera.on_wrist or not len(poses):
            return costs
        tops = (poses[:, 2, :3] @ outer_corners(self.solid.model).T).max(axis=1)
        for share in (0.0, 0.9):
            starts = shifted(poses, np.outer(share * tops, UP))
            sights = np.array(self.cell.camera.position) - starts[:, :3, 3]
            costs += _HIDDEN * (self.obstacles.cast(_POINT, starts, sights, MARGIN, leaving=True)[1] >= 0)
        return costs


def overhang(solid: Solid, place: InSlot, objects: Objects) -> float:
    """How far it would reach beyond the slot if it stood in the middle, turned as it is."""
    tray = objects[place.target]
    reaches = np.array([solid.reach(axis) for axis in tray.solid.rotation.T[:2]])
    return max(float((reaches - np.array(slot_of(place, tray).size) / 2).max()), 0.0)


def _over_top(solid: Solid, base: Solid) -> tuple[Array, Array]:
    """Points (n, 2) and their costs: its weight over the middle of the top, or all of it on the top."""
    middle = base.position[:2]
    if not base.model.is_symmetric:
        points, normals = base.surface
        top = points[(points[:, 2] > base.top - 2 * MARGIN) & (normals[:, 2] > 0.5), :2]
        middle = top.mean(axis=0) if len(top) else middle
    centre = middle - solid.centre_of_mass[:2]
    offsets = grid(np.full(2, base.radius), max(0.005, base.radius / 10))
    whole = depth_within(footprint(base), footprint(solid) + (centre + offsets)[:, None]).min(axis=1) > MARGIN
    offsets = np.vstack([np.zeros((1, 2)), offsets[whole]])
    # On a wide top, such as a shelf, the middle matters little.
    return centre + offsets, np.hypot(*offsets.T) * min(2.0, 0.04 / base.radius)
