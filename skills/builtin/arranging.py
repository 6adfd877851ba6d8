"""Towers and lines."""

import math
from itertools import pairwise, product
from typing import Annotated, Literal

import numpy as np

from caprig.monitors.conditions.directions import LINES
from caprig.monitors.conditions.places import Objects, resolved
from caprig.monitors.conditions.terms import (
    At,
    Condition,
    IsAt,
    LinedUp,
    On,
    Place,
    Stacked,
    all_of,
    listed,
)
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform
from caprig.skills.api.spec import (
    Argument,
    DirectionArgument,
    ObjectsArgument,
    SkillSpec,
)
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.looking import examine_result
from caprig.skills.planning.placements import PlacementGoal
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError

_ROUNDS = 2
_GAPS = (0.02, 0.008)
_OVERHANG = 0.03
_ON_THE_LINE = 0.003


class Stack(SkillSpec):
    """Build one tower, first object lowest: where that object stands, or at the place or object `base`."""

    call: Literal["stack"] = "stack"
    objs: ObjectsArgument
    base: Annotated[Place | None, Argument("Place | ObjectLike | None", "optional_base")] = None

    def precondition(self, objects: Objects) -> str | None:
        if self.base and not isinstance(self.base, At | On) and self.base.target in self.objs:
            return f"The {self.base.target} cannot be both in the tower and its base."
        return None

    def effects(self, objects: Objects) -> list[Condition]:
        names, base = self._tower()
        return [*([IsAt(obj=names[0], place=base)] if base else []), Stacked(objs=names)]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        _stack(context, pick_place, *self._tower())

    def _tower(self) -> tuple[tuple[str, ...], Place | None]:
        """A base that is one of the objects is the lowest."""
        if isinstance(self.base, On) and self.base.target in self.objs:
            return (self.base.target, *(name for name in self.objs if name != self.base.target)), None
        return self.objs, self.base


class LineUp(SkillSpec):
    """Put the objects in a "horizontal" line (left to right), "vertical" (top to bottom) or "diagonal"."""

    call: Literal["line_up"] = "line_up"
    objs: ObjectsArgument
    direction: DirectionArgument

    def effects(self, objects: Objects) -> list[Condition]:
        return [LinedUp(objs=self.objs, direction=self.direction)]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        _line_up(context, pick_place, self.objs, self.direction)


def _stack(
    context: SkillContext, pick_place: PickAndPlace, names: tuple[str, ...], base: Place | None
) -> None:
    belief = context.belief
    lowest = belief.track(names[0])
    levels = [
        IsAt(obj=upper, place=resolved(On(target=lower), belief.objects)) for lower, upper in pairwise(names)
    ]
    context.look()
    if base is not None:
        levels.insert(0, IsAt(obj=lowest.name, place=base))
    elif lowest is belief.held or any(lowest in belief.loads(name) for name in names[1:]):
        pick_place.clear_away(lowest)
    if levels:
        _build(context, pick_place, levels, all_of([*levels]))


def _line_up(context: SkillContext, pick_place: PickAndPlace, names: tuple[str, ...], direction: str) -> None:
    tracks = [context.belief.track(name) for name in names]
    context.look()
    for track in tracks:
        pick_place.forget(track)
    points = _best_line(context, pick_place, tracks, direction)
    steps = [
        IsAt(obj=track.name, place=At(where=(x, y))) for track, (x, y) in zip(tracks, points, strict=True)
    ]
    steps = _uncrowding_order(tracks, points, steps)
    before = len(pick_place.reserved)
    pick_place.reserved += [
        t.solid.at(transform((*p, 0), t.solid.rotation)) for t, p in zip(tracks, points, strict=True)
    ]
    try:
        _build(context, pick_place, steps, LinedUp(objs=names, direction=direction))
    finally:
        del pick_place.reserved[before:]


def _uncrowding_order(tracks: list[Track], points: Array, steps: list[IsAt]) -> list[IsAt]:
    """Where it can be, an object leaves before another is put next to it."""
    waiting, order = list(range(len(tracks))), []

    def crowding(index: int) -> float:
        solids = (tracks[other].solid for other in waiting if other != index)
        gaps = (
            math.dist(s.position[:2], points[index]) - s.radius - tracks[index].solid.radius for s in solids
        )
        return sum(max(_GAPS[0] - gap, 0.0) for gap in gaps)

    while waiting:
        waiting.remove(index := min(waiting, key=crowding))
        order.append(steps[index])
    return order


def _build(context: SkillContext, pick_place: PickAndPlace, steps: list[IsAt], whole: Condition) -> None:
    """A later step may undo an earlier one, so the whole is checked and, once, mended."""
    for _ in range(_ROUNDS):
        for step in steps:
            with context.step("put", obj=step.obj, place=step.place):
                pick_place.put(step.obj, PlacementGoal(step.place, leeway=_ON_THE_LINE))
        if (finding := examine_result(context, whole)).holds:
            return
    raise SkillError(f"Could not make it so that {whole}: {finding.reason}.", unknown=finding.holds is None)


def _best_line(context: SkillContext, pick_place: PickAndPlace, tracks: list[Track], direction: str) -> Array:
    """The points (n, 2), in order, of the line that is least in the way of other objects."""
    area, radii = context.cell.work_area, np.array([track.solid.radius for track in tracks])
    now = np.array([track.solid.position[:2] for track in tracks])
    shifts = np.array(list(product(*(np.arange(-half, half + 1e-9, 0.015) for half in area.half))))
    options: list[tuple[float, Array]] = []
    for heading, gap in product(LINES[direction], _GAPS):
        along = np.concatenate([[0.0], np.cumsum(radii[:-1] + radii[1:] + gap)])
        offsets = np.outer(along[-1] / 2 - along, heading) / math.hypot(*heading)
        lines = shifts[:, None] + offsets
        lines = area.centre + lines[(np.abs(lines) < area.half + _OVERHANG).all(axis=(1, 2))]
        costs = np.linalg.norm(lines - now, axis=2).sum(axis=1) + (_GAPS[0] - gap) * 100
        for other in context.belief.standing:
            room = np.linalg.norm(lines - other.solid.position[:2], axis=2) - radii - other.solid.radius
            if other in tracks:
                costs += 0.2 * (np.delete(room, tracks.index(other), axis=1) < 0.015).any(axis=1)
            else:
                burden = 100 if other.name in pick_place.postconditions else 3 + 50 * other.solid.radius
                costs += burden * np.clip(1 - room.min(axis=1) / 0.025, 0.0, 1.0)
        if len(lines):
            options.append((float(costs.min()), lines[costs.argmin()]))
    if not options:
        raise SkillError(
            f"A {direction} line of {listed([t.name for t in tracks])} is longer than the work area."
        )
    return min(options, key=lambda option: option[0])[1]
