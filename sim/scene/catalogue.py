"""What perception is told of a scene's objects."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from caprig.robot.objects.parts import Part
from caprig.sim.scene.entry import Entry

_APART = 0.012
"""Further than perception errs."""


def catalogue_of(entries: Sequence[Entry]) -> tuple[Part, ...]:
    """Entries that look alike can be told apart only by their order, as in a row of numbered pads."""
    parts, alike = [entry.part() for entry in entries], defaultdict(list)
    for index, part in enumerate(parts):
        alike[part.shape, part.model, part.smallest, part.largest, frozenset(part.colors)].append(index)
    for row in (row for row in alike.values() if len(row) > 1 and all(parts[k].count == (1, 1) for k in row)):
        for axis in (1, 0, 2):
            spans = sorted((span, k) for k in row if (span := _span(entries[k], axis)))
            if len(spans) == len(row) and all(b[0] - a[1] >= _APART for (a, _), (b, _) in pairwise(spans)):
                for place, (_, index) in enumerate(spans):
                    parts[index] = replace(parts[index], rank=(axis, place))
                break
    return tuple(parts)


def _span(entry: Entry, axis: int) -> tuple[float, float] | None:
    if entry.position and axis < len(entry.position):
        return entry.position[axis].min, entry.position[axis].max
    return (entry.region.x, entry.region.y)[axis] if entry.region and axis < 2 else None
