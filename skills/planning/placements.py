"""Choosing where exactly, and turned how, to set an object down at a place."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from caprig.monitors.conditions.directions import FREE_SPOT
from caprig.monitors.conditions.places import SPOT_TOLERANCE, Objects, point_of, slot_of
from caprig.monitors.conditions.terms import At, Inside, InSlot, On, Place
from caprig.monitors.tracking.track import symmetry
from caprig.robot.geometry.transforms import Array, rotation_z, transform, wrap
from caprig.robot.model.cell import Cell
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.footprint import depth_within, footprint
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.grasps import Grasp
from caprig.skills.planning.height_map import HeightMap, room_inside
from caprig.skills.planning.housing import hand_reach, lowest_with_housing

RELEASE_SLACK = 0.004
"""How far each finger opens to let go."""
_HOVER = 0.0015
"""An object is let go this far above its support, so that it is never pressed into it."""
_GAP, _SAFE_GAP, _TIGHT = 0.003, 0.009, 0.06
_DROP_ONTO, _DROP_INTO = 0.004, 0.08
_ROOMY = 0.035
_BEYOND_WORK_AREA = 0.05
_GOOD_ENOUGH, _UNSTEADY = 0.002, 0.3


@dataclass(frozen=True, eq=False)
class Placement:
    T_base_tool: Array
    """Where the fingers open."""
    solid: Solid
    """The object then."""
    is_gentle: bool
    """It is on its support, and will stay as it is."""


@dataclass(frozen=True)
class PlacementSearch:
    """Costs are lengths: how far off a spot is, or what its drawbacks are worth."""

    cell: Cell
    objects: Objects
    terrain: HeightMap
    """All but the object and what rides on it."""
    solid: Solid
    grasp: Grasp
    """The hand on `solid`, as they both are now."""
    reserved: Sequence[Solid] = ()
    """Room that a free spot must leave free."""
    leeway: float = 0.012
    """How far from an exact point it may go to find room."""

    def spots(self, place: Place, yaw: float | None) -> Iterator[Placement]:
        """The best spot at each turn of the hand, best first."""
        deferred = []
        for turn, penalty in self._turns(place, yaw):
            if found := self._best(place, turn):
                if found[0] + penalty < _GOOD_ENOUGH:
                    yield found[1]
                else:
                    deferred.append((found[0] + penalty, found[1]))
        yield from (spot for _, spot in sorted(deferred, key=lambda pair: pair[0]))

    def unturned(self, place: Place) -> Placement | None:
        """The best spot with the hand at its present heading."""
        found = self._best(place, 0.0)
        return found[1] if found else None

    def _turns(self, place: Place, yaw: float | None) -> list[tuple[float, float]]:
        """Turns about the vertical from its present yaw, each with a cost."""
        own, period = self.solid.yaw, symmetry(self.solid)
        if yaw is not None:
            period = period or math.pi / 6
            return [
                (yaw - own + k * period, 0.0 if k == 0 else 0.003) for k in range(round(2 * math.pi / period))
            ]
        first = 0.0
        if (
            isinstance(place, On | Inside | InSlot)
            and not (base := self.objects[place.target].solid).is_round
        ):
            first = wrap(base.yaw - own, math.pi / 2)
        steps = (0, 6, -6, 12, 2, -2, 4, -4, 8, -8, 10, -10, 3, -3, 9, -9)
        turns = [(first + k * math.pi / 12, 0.0001 * abs(k) + 0.002 * (k % 6 != 0)) for k in steps]
        if not isinstance(place, InSlot):
            return turns
        turned = (self.solid.at(transform(rotation=rotation_z(t) @ self.solid.rotation)) for t, _ in turns)
        overhangs = [overhang(solid, place, self.objects) for solid in turned]
        # What fits its slot one way is never laid across it, where it would take its neighbours' room.
        return [turn for turn, over in zip(turns, overhangs, strict=True) if over < min(overhangs) + _GAP]

    def _best(self, place: Place, turn: float) -> tuple[float, Placement] | None:
        # With its centre over the origin and its underside at z = 0, shifts are positions on the table.
        x, y, _ = self.solid.position
        T_turned = transform(rotation=rotation_z(turn)) @ transform((-x, -y, -self.solid.bottom))
        solid, T_tool = self.solid.at(T_turned @ self.solid.T_base_solid), T_turned @ self.grasp.T_base_tool
        points, costs = self._candidates(place, solid)
        if not len(points):
            return None
        spread = float(np.ptp(points, axis=0).max())
        terrain = self.terrain.around(points.mean(axis=0), spread + solid.radius + 2 * hand_reach(self.cell))
        landing = terrain.height_under(
            footprint(solid), points, _GAP / 3 if isinstance(place, InSlot) else _GAP
        )
        costs = costs + self._landing_costs(place, solid, terrain, points, landing)
        if not (usable := np.isfinite(costs)).any():
            return None
        points, costs, landing = points[usable], costs[usable], landing[usable]
        # The camera's calibration can put an object a few millimetres off, so a tight fit is a last resort.
        costs += _TIGHT * (terrain.height_under(footprint(solid), points, _SAFE_GAP, 0.03) > landing + _HOVER)
        # A little more room than letting go needs, so that the object can be picked up again.
        opening = (self.grasp.width or self.grasp.opening) + 3 * RELEASE_SLACK
        lowest = terrain.lowest_tool(self.cell.arm.gripper, T_tool, opening, points)
        lowest = np.maximum(lowest, lowest_with_housing(self.cell, terrain, T_tool, points)) - T_tool[2, 3]
        drop = np.maximum(lowest - landing - _HOVER, 0.0)
        costs += np.where(
            drop > (_DROP_INTO if isinstance(place, Inside | InSlot) else _DROP_ONTO), np.inf, 3 * drop
        )
        if len(points) > 1 and not self.cell.camera.on_wrist:
            costs += 0.1 * terrain.hides(
                np.column_stack([points, landing + solid.top]), np.array(self.cell.camera.position)
            )
        best = int(costs.argmin())
        if not np.isfinite(costs[best]):
            return None
        is_gentle = bool(drop[best] < _DROP_ONTO and costs[best] < _UNSTEADY and not solid.rolls)
        T_shift = transform((*points[best], landing[best] + _HOVER + drop[best]))
        return float(costs[best]), Placement(
            T_shift @ T_tool, solid.at(T_shift @ solid.T_base_solid), is_gentle
        )

    def _candidates(self, place: Place, solid: Solid) -> tuple[Array, Array]:
        """Positions (m, 2) that count as the place, and their costs."""
        area = self.cell.work_area
        centre = point_of(place, self.objects, area, solid)
        if isinstance(place, At) and isinstance(place.where, str):
            if place.where == FREE_SPOT:
                points = centre + _grid(area.half + 0.02, 0.02)
                crowding = np.maximum(_ROOMY - self.terrain.room_round(footprint(solid), points), 0.0)
                taken = HeightMap(self.reserved).room_round(footprint(solid), points) < _ROOMY
                return points, 10 * crowding + taken + 0.05 * np.linalg.norm(
                    points - self.solid.position[:2], axis=1
                ) - 0.006
            points = centre + _grid(np.full(2, SPOT_TOLERANCE), 0.01)
            off = np.linalg.norm(points - centre, axis=1)
            within = (off < SPOT_TOLERANCE - 0.012) & (
                np.abs(points - area.centre) < area.half + _BEYOND_WORK_AREA
            ).all(axis=1)
            crowding = np.maximum(0.012 - self.terrain.room_round(footprint(solid), points), 0.0)
            return points[within], (off + 3 * crowding)[within]
        if isinstance(place, Inside):
            container = self.objects[place.target].solid
            half = container.inner_half(container.size[2])
            points = centre + _grid(half, max(0.005, half.max() / 14)) @ container.rotation[:2, :2].T
            room = room_inside(container, footprint(solid), points)
            # Packing against the wall and the other contents leaves the most room for whatever comes next.
            points, costs = points[room > _GAP], 0.3 * np.abs(room[room > _GAP] - 2 * _GAP) + _GOOD_ENOUGH
            within = [t.solid for t in self.objects.values() if place.target in t.rests_on and not t.held]
            if len(points) and (others := [other for other in within if other is not self.solid]):
                costs += 0.15 * np.maximum(HeightMap(others).room_round(footprint(solid), points), 0.0)
            return points, costs
        offsets = _grid(np.full(2, self.leeway), 0.004)
        if isinstance(place, On):
            base = self.objects[place.target].solid
            spread = centre + _grid(np.full(2, base.radius), max(0.005, base.radius / 8))
            whole = depth_within(footprint(base), footprint(solid) + spread[:, None]).min(axis=1) > 0
            offsets = np.concatenate([np.zeros((1, 2)), spread[whole] - centre])
        elif isinstance(place, InSlot):
            # It stays wholly in a slot that can hold it, and near the middle of any other.
            axes = self.objects[place.target].solid.rotation.T[:2]
            half = np.array(slot_of(place, self.objects[place.target]).size) / 2
            play = half - [solid.reach(axis) for axis in axes]
            within = np.minimum(np.where(play > 0, play / 2, np.inf), min(half.min() / 2, self.leeway))
            offsets = _grid(within, 0.003) @ axes[:, :2]
        else:
            offsets = offsets[np.linalg.norm(offsets, axis=1) <= self.leeway]
        return centre + offsets, 2 * np.linalg.norm(offsets, axis=1)

    def _landing_costs(
        self, place: Place, solid: Solid, terrain: HeightMap, points: Array, landing: Array
    ) -> Array:
        """Infinite where the object would come to rest on the wrong thing."""
        if not isinstance(place, On | Inside | InSlot):
            return np.where(landing > 0, np.inf, 0.0)
        base = self.objects[place.target].solid
        if isinstance(place, On):
            return np.where(landing > base.top + 0.001, np.inf, 0.0)
        rise = landing - base.bottom - WALL
        if isinstance(place, InSlot):
            return np.where(rise > 0.001, np.inf, 0.0)
        footing = terrain.footing(points, landing)
        wobble = np.where(footing > 0.006, 2 * np.maximum(0.02 - footing, 0.0), _UNSTEADY + 2 * rise)
        return np.where(rise > 0.001, rise + wobble, 0.0)


def overhang(solid: Solid, place: InSlot, objects: Objects) -> float:
    """How far it would reach beyond the slot if it stood in the middle, turned as it is."""
    tray = objects[place.target]
    reaches = np.array([solid.reach(axis) for axis in tray.solid.rotation.T[:2]])
    return max(float((reaches - np.array(slot_of(place, tray).size) / 2).max()), 0.0)


def _grid(half: Array, step: float) -> Array:
    """Offsets (m, 2) that cover a rectangle, with its centre among them."""
    x, y = (np.arange(-count, count + 1) * step for count in (half / step + 1e-9).astype(int))
    return np.column_stack([np.repeat(x, len(y)), np.tile(y, len(x))])
