"""Finding a mesh's cavity: the largest pool that it would hold."""

from collections.abc import Sequence

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.objects.model import Interior

_CELLS_ACROSS, _FINEST = 100, 0.0015
_SHALLOWEST, _NARROWEST = 0.007, 0.02
"""A smaller hollow is a recessed lid or a dimple."""
_DEEPEST_LID, _WIDEST_LID, _LID_SHARE = 0.02, 0.12, 0.15
"""So is one within these, the last as a share of the object's height."""
_STEEPEST_FLOOR = 3.0
"""As a rise over a run."""


class Cavity(Interior):
    """From the heights of the surface, seen from above with the model turned by `R_up_model`."""

    def __init__(self, points: Array, step: float, R_up_model: Array) -> None:
        import cv2

        turned = points @ R_up_model.T
        self.R_model_interior, self._step = R_up_model.T, step
        self.underside, self._origin = float(turned[:, 2].min()), turned[:, :2].min(axis=0) - 2 * step
        cells = np.rint((turned[:, :2] - self._origin) / step).astype(int)
        self._heights = heights = np.full(cells.max(axis=0) + 3, -np.inf)
        np.maximum.at(heights, tuple(cells.T), turned[:, 2])
        # A cell that no sample fell in would leak.
        closed = cv2.morphologyEx(
            np.maximum(heights, -1e3), cv2.MORPH_CLOSE, np.ones((3, 3)), borderValue=(-1e3,)
        )
        np.copyto(heights, closed, where=np.isinf(heights) & (closed > -1e3))
        self.capacity, self.rim, self.floor = 0.0, self.underside, self.underside
        self._pool: Mask = np.zeros(heights.shape, bool)
        for level in np.linspace(self.underside, heights.max(), 60)[1:].tolist():
            self._fill_to(level)
        self.centre = (
            self._origin + step * np.argwhere(self._pool).mean(axis=0) if self.capacity else cells[0]
        )
        self._depths: dict[int, Array] = {}

    def _fill_to(self, level: float) -> None:
        import cv2

        under = self._heights < level
        labels = np.asarray(cv2.connectedComponents(under.view(np.uint8), connectivity=4)[1], np.int32)
        # A pool with a hole in it, or with the outside in it, holds an infinite amount and so nothing.
        amounts = np.bincount(labels.ravel(), np.where(under, level - self._heights, 0.0).ravel())
        amounts[~np.isfinite(amounts)] = 0.0
        if amounts.max() * self._step**2 > self.capacity:
            self.capacity, self._pool = float(amounts.max()) * self._step**2, labels == amounts.argmax()
            self.rim, self.floor = level, float(self._heights[self._pool].min())

    def half_extents(self, z: float) -> Array:
        cells = np.argwhere(self._outline(z))
        return np.asarray(np.abs(self._origin + cells * self._step - self.centre).max(axis=0))

    def depth_within(self, points: Array, z: float) -> Array:
        key = round(min(z, self.rim) / _FINEST)
        if key not in self._depths:
            import cv2

            outline = self._outline(key * _FINEST)
            within, without = (
                cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
                for side in (outline, ~outline)
            )
            self._depths[key] = np.where(outline, within - 0.5, 0.5 - without) * self._step
        values, beyond = self._at(self._depths[key], points)
        return values - beyond

    def floor_under(self, points: Array) -> Array:
        heights = np.where(np.isfinite(self._heights), self._heights, self.underside)
        level = np.hypot(*np.gradient(heights, self._step)) < _STEEPEST_FLOOR
        return self._at(np.where(self._pool & level, heights, -np.inf), points)[0]

    def _outline(self, z: float) -> Mask:
        return self._pool & (self._heights <= max(z, self.floor + _FINEST))

    def _at(self, grid: Array, points: Array) -> tuple[Array, Array]:
        """The grid's nearest values, and how far outside it the points are."""
        places = (points - self._origin) / self._step
        within = np.clip(places, 0, np.array(grid.shape) - 1)
        return grid[tuple(np.rint(within).astype(int).T)], np.hypot(*(places - within).T) * self._step


def find_cavity(mesh: TriangleMesh, rotations: Sequence[Array]) -> Cavity | None:
    """The roomiest with the mesh turned by any of these. An earlier one wins a close call."""
    if not rotations:
        return None
    step = max(float(np.ptp(mesh.vertices, axis=0).max()) / _CELLS_ACROSS, _FINEST)
    points, best = mesh.sample(step / 2.5)[0], None
    for rotation in rotations:
        cavity = Cavity(points, step, rotation)
        if _is_a_recess(cavity):
            continue
        if best is None or cavity.capacity > 1.2 * best.capacity:
            best = cavity
    return best


def _is_a_recess(cavity: Cavity) -> bool:
    depth = cavity.rim - cavity.floor
    if depth < _SHALLOWEST or (width := 2 * cavity.half_extents(cavity.rim).min()) < _NARROWEST:
        return True
    return bool(
        width < _WIDEST_LID and depth < min(_DEEPEST_LID, _LID_SHARE * (cavity.rim - cavity.underside))
    )
