"""The objects of a symbolic run, which go exactly where they are sent."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from caprig.cap.rehearsal.goals import BoundGoal
from caprig.monitors.conditions import terms as c
from caprig.monitors.conditions.directions import FREE_SPOT, LINES
from caprig.monitors.conditions.joints import covers_of, moving_part
from caprig.monitors.conditions.judge import Judge
from caprig.monitors.conditions.places import Objects, lookup, point_of, resolved
from caprig.monitors.perception.resting import surface_under
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.model.cell import Area
from caprig.robot.objects.assembly import links_of
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import WorldState


def subjects(condition: c.Condition) -> tuple[str, ...]:
    """The objects that have to be moved to make it hold."""
    if isinstance(condition, c.Combined):
        return tuple(name for part in condition.parts for name in subjects(part))
    return condition.objs if isinstance(condition, c.Stacked | c.LinedUp | c.Custom) else (condition.obj,)


def is_so(condition: c.Condition, objects: Objects, work_area: Area) -> bool:
    try:
        return bool(Judge(WorldState(objects), work_area)(condition).holds)
    except ValueError:
        return False


class SymbolicState:
    def __init__(self, objects: Objects, work_area: Area) -> None:
        self.objects, self._area = dict(objects), work_area
        self.held: str | None = None
        self.delivered: list[str] = []
        self._granted: list[c.Condition] = []
        """What a high-level skill has made so, and no later step has upset."""

    def holds(self, condition: c.Condition) -> bool:
        return condition in self._granted or is_so(condition, self.objects, self._area)

    def offset_from(self, condition: c.Condition) -> Array:
        """Across the table, of its objects from where it would best hold."""
        if not set(subjects(condition)) <= self.objects.keys():
            return np.zeros(1)
        points = np.array([self.objects[name].solid.position[:2] for name in subjects(condition)])
        match condition:
            case c.IsAt(place=c.At(where=where)) if where == FREE_SPOT:
                return np.zeros(1)
            case c.IsAt(place=place) if isinstance(place, c.At) or place.target in self.objects:
                best = point_of(place, self.objects, self._area, self.objects[condition.obj].solid)
                return np.array(points[0] - best)
            case c.Stacked():
                return np.array((points - points.mean(axis=0)).ravel())
            case c.LinedUp():
                across = ((points - points.mean(axis=0)) @ (-y, x) for x, y in LINES[condition.direction])
                return np.array(min(across, key=lambda offsets: float(np.abs(offsets).sum())))
        return np.zeros(1)

    def meant_at(self, point: Array, goal: BoundGoal | None) -> str | None:
        """The object that fingers closing at this point are most likely meant for."""
        things = [thing for thing in self.objects.values() if not thing.solid.is_container]
        distances = {thing.name: float(thing.solid.distance(point[None])[0]) for thing in things}
        parts = c.conjuncts(goal.condition) if goal else ()
        due = {name for part in parts if not self.holds(part) for name in subjects(part)}
        return min(
            distances,
            key=lambda name: (distances[name] > 0 and name not in due, distances[name]),
            default=None,
        )

    def hold(self, name: str, shift: Array) -> None:
        self._lift(name)
        self.held = name
        self._move(name, shift, held=True, at_rest=False, on_table=False, rests_on=frozenset())

    def carry(self, shift: Array) -> None:
        if self.held:
            self._move(self.held, shift)

    def clearance(self) -> float:
        """Of what is held, above what is under it."""
        assert self.held
        return self.objects[self.held].solid.bottom - self._support(self.held)[0]

    def let_go(self) -> bool:
        """True if it lands in a container."""
        assert self.held
        name, self.held = self.held, None
        height, support = self._support(name)
        self._set_down(name, self.objects[name].solid.position[:2], height, support)
        while support and not self.objects[support].solid.is_container:
            support = min(self.objects[support].rests_on, default=None)
        return support is not None

    def put(self, name: str, place: c.Place) -> None:
        solid, meant = lookup(self.objects, name).solid, resolved(place, self.objects)
        target = None if isinstance(meant, c.At | c.Beside) else self.objects[meant.target]
        if target and target.name == name:
            raise ValueError("it cannot be put on itself")
        self._lift(name)
        if target and isinstance(meant, c.On):
            self._clear(target.name)
        is_in = target and not isinstance(meant, c.On) and target.solid.is_container
        for cover in covers_of(target, self.objects) if target and is_in else ():
            self._actuate(cover.name, 1.0)
        target = target and self.objects[target.name]
        floor = (target.solid.floor if is_in else target.solid.top) if target else 0.0
        self._set_down(
            name, point_of(meant, self.objects, self._area, solid), floor, target.name if target else None
        )
        self._granted += [c.IsAt(obj=name, place=place), c.IsAt(obj=name, place=meant)]
        self.held = None

    def make(self, effect: c.Condition) -> None:
        """Make it so, by moving objects where it is about their places."""
        match effect:
            case c.IsAt():
                self.put(effect.obj, effect.place)
            case c.Stacked(objs=names):
                for lower, upper in pairwise(names):
                    self.put(upper, c.On(target=lower))
            case c.LinedUp(objs=names, direction=direction):
                for index, name in enumerate(names):
                    x, y = self._area.centre + np.array(LINES[direction][0]) * 0.07 * (index - len(names) / 2)
                    self.put(name, c.At(where=(x, y)))
            case c.JointIs():
                self._actuate(effect.obj, effect.share)
            case _:
                self._granted.append(effect)

    def _actuate(self, name: str, share: float) -> None:
        part = moving_part(self.objects, name)
        assert part.linkage
        joint = part.linkage.joint
        whole = part.linkage.whole_of(part.solid)
        posed = Solid(
            part.linkage.assembly.posed({part.linkage.index: joint.value_at(share)}), whole.T_base_solid
        )
        for linkage, solid in links_of(part.linkage.whole, posed):
            link = self.objects[linkage.name]
            for rider in [thing.name for thing in self.objects.values() if link.name in thing.rests_on]:
                self._move(rider, solid.position - link.solid.position)
            self.objects[link.name] = replace(link, solid=solid, linkage=linkage)

    def _lift(self, name: str) -> None:
        self._clear(name)
        self._granted = [g for g in self._granted if not (isinstance(g, c.IsAt) and g.obj == name)]

    def _clear(self, name: str) -> None:
        """What lies on it is set aside."""
        if self.objects[name].solid.is_container:
            return
        for other in [thing.name for thing in self.objects.values() if name in thing.rests_on]:
            self._lift(other)
            self._set_down(other, self.objects[other].solid.position[:2] + 0.1, 0.0, None)

    def _support(self, name: str) -> tuple[float, str | None]:
        solid = self.objects[name].solid
        others = (thing for thing in self.objects.values() if thing.name != name)
        heights = ((surface_under(solid, thing.solid), thing.name) for thing in others)
        return max(((height, other) for height, other in heights if height is not None), default=(0.0, None))

    def _set_down(self, name: str, point: Array, height: float, support: str | None) -> None:
        solid = self.objects[name].solid
        shift = np.append(point - solid.position[:2], height - solid.bottom)
        rests_on = frozenset([support] if support else [])
        self._move(name, shift, held=False, at_rest=True, on_table=support is None, rests_on=rests_on)
        self.delivered.append(name)

    def _move(self, name: str, shift: Array, **state: bool | frozenset[str]) -> None:
        thing = self.objects[name]
        solid = thing.solid.at(transform(shift) @ thing.solid.T_base_solid)
        self.objects[name] = replace(thing, solid=solid, **state)  # type: ignore[arg-type]
