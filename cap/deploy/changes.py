"""What differs between two looks at the table."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from caprig.monitors.conditions.places import Objects
from caprig.monitors.tracking.track import symmetry
from caprig.robot.assets.loading import file_of
from caprig.robot.geometry.transforms import wrap
from caprig.robot.objects.world_state import ObjectState
from caprig.sim.scene.fitting import mismatch

_MOVED, _TURNED, _RESIZED = 0.01, math.radians(15), 0.012


def changes(before: Objects, after: Objects) -> list[str]:
    """One sentence for each object that has moved, come or gone. They are paired by looks and place."""
    old, new = list(before.values()), list(after.values())
    gains = np.array([[_likeness(first, second) for second in new] for first in old]).reshape(
        len(old), len(new)
    )
    rows, columns = linear_sum_assignment(gains, maximize=True)
    pairs = {old[row]: new[column] for row, column in zip(rows, columns, strict=True) if gains[row, column]}
    found = [(first.name, _change(first, pairs[first]) if first in pairs else "is gone") for first in old]
    for thing in new:
        if thing not in pairs.values():
            x, y, _ = thing.solid.position
            found.append((thing.name, f"at ({x:.2f}, {y:.2f}) is new"))
    return [f"The {name} {change}." for name, change in found if change]


def _likeness(first: ObjectState, second: ObjectState) -> float:
    if (first.color, first.kind) != (second.color, second.kind):
        return 0.0
    return 1 / (0.05 + math.dist(first.solid.position, second.solid.position) + _resizing(first, second))


def _resizing(first: ObjectState, second: ObjectState) -> float:
    return float(np.abs(np.sort(first.solid.size) - np.sort(second.solid.size)).max())


def _change(first: ObjectState, second: ObjectState) -> str | None:
    was, now = first.solid, second.solid
    if second.doubt and not first.doubt:
        return second.doubt
    if (distance := math.dist(was.position, now.position)) > _MOVED:
        return f"has moved by {1000 * distance:.0f} mm"
    if _resizing(first, second) > _RESIZED:
        return "has another size"
    if file_of(was.model) and was.model is now.model and mismatch(was, now) > _MOVED:
        return "has turned"
    # Two looks may name a box's axes differently, which shows in its reach but not in its yaw.
    period = min(symmetry(was), symmetry(now), math.pi / 2) if "mesh" not in (was.shape, now.shape) else 0.0
    turn = abs(wrap(now.yaw - was.yaw, period)) if period else 0.0
    if turn > _TURNED or max(abs(was.reach(axis) - now.reach(axis)) for axis in was.rotation.T) > _MOVED:
        return "has turned"
    return f"is now taken for the {second.name}" if first.name != second.name else None
