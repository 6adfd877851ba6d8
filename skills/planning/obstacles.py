"""The scene as convex parts, for asking how much room a hand or a load has at many poses at once."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from caprig.robot.geometry.convex import Indices, casts, gaps
from caprig.robot.geometry.transforms import Array, apply, transform
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

UP = np.array([0.0, 0.0, 1.0])
TABLE = Solid(Box((4.0, 4.0, 1.0)), transform((0, 0, -0.5)))


class Obstacles:
    """A body is the corners (k, 3) of something convex in its own frame, and `poses` are (n, 4, 4)."""

    def __init__(self, solids: Iterable[Solid]) -> None:
        self.solids = list(solids)
        parts = [_parts(solid.model) for solid in self.solids]
        posed = (apply(s.T_base_solid, corners) for s, (corners, _) in zip(self.solids, parts, strict=True))
        points = np.vstack([np.empty((0, 3)), *posed])
        starts = np.cumsum([0, *(count for _, counts in parts for count in counts)])
        ends = (np.minimum.reduceat(points, starts[:-1]), np.maximum.reduceat(points, starts[:-1]))
        self._arrays = points, starts, np.stack(ends, axis=1)
        owners = [index for index, (_, counts) in enumerate(parts) for _ in counts]
        self._owners = np.array([*owners, -1])

    def plus(self, *solids: Solid) -> "Obstacles":
        return Obstacles([*self.solids, *solids])

    def gaps(self, body: Array, poses: Array, limit: float) -> Array:
        """(n,): from the body to the nearest obstacle. It is 0 where they overlap, and `limit` at most."""
        return gaps(body, np.ascontiguousarray(poses), *self._arrays, limit)

    def cast(
        self, body: Array, poses: Array, shifts: Array, margin: float, leaving: bool = False
    ) -> tuple[Array, Indices]:
        """The share (n,) of its shift that the body makes before it is within `margin` of an obstacle, and
        that one's index in `solids`, or -1. One that is `leaving` may part from what it starts too near."""
        shifts = np.zeros((len(poses), 3)) + shifts
        shares, parts = casts(body, np.ascontiguousarray(poses), shifts, *self._arrays, margin, leaving)
        return shares, self._owners[parts]

    def highest_near(self, point: Array, reach: float) -> float:
        """The top of what is within `reach` of a point, seen from above."""
        boxes = self._arrays[2]
        beyond = np.maximum(np.maximum(boxes[:, 0, :2] - point[:2], point[:2] - boxes[:, 1, :2]), 0.0)
        return float(boxes[np.hypot(*beyond.T) < reach, 1, 2].max(initial=0.0))


def shifted(poses: Array, shifts: Array) -> Array:
    """Poses (n, 4, 4) or one pose, moved by shifts (n, 3) or by one shift, in the base frame."""
    moved = np.zeros((*np.shape(shifts)[:-1], 4, 4)) + poses
    moved[..., :3, 3] += shifts
    return moved


def grid(half: Array, step: float) -> Array:
    """Offsets (n, 2) that cover a rectangle, with its centre among them."""
    x, y = (np.arange(-count, count + 1) * step for count in (half / step + 1e-9).astype(int))
    return np.column_stack([np.repeat(x, len(y)), np.tile(y, len(x))])


@lru_cache(maxsize=256)
def _parts(model: ObjectModel) -> tuple[Array, list[int]]:
    """The corners of all its convex parts in its own frame, and how many each has."""
    parts = [apply(part.T_whole_part, outer_corners(part.model)) for part in model.convex_parts]
    return np.vstack(parts), [len(corners) for corners in parts]
