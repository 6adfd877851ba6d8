"""Whether solids overlap, and where one comes to lie on another."""

import numpy as np

from caprig.robot.geometry.transforms import Array, apply, transform
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.solid import Solid

OVERLAP = 0.001
"""Solids that reach into each other by less only touch."""
_MOST_OF_A_SURFACE = 0.98
_COLUMN = 0.002
"""The side of the columns in which two surfaces' heights are compared."""


def is_irregular(*solids: Solid) -> bool:
    """An outline and a height say too little about one of them."""
    return not all(solid.model.is_symmetric for solid in solids)


def overlapped(solid: Solid, others: dict[str, Solid]) -> str | None:
    """The name of one that it reaches into."""
    for name, other in others.items():
        same_height = min(solid.top, other.top) - max(solid.bottom, other.bottom) > OVERLAP
        if not same_height or separation(footprint(solid), footprint(other)) >= -OVERLAP:
            continue
        if clearance(solid, other) < -OVERLAP if is_irregular(solid, other) else not fits_in(solid, other):
            return name
    return None


def clearance(first: Solid, second: Solid) -> float:
    """Negative by how far one reaches into the other."""
    return float(min(first.distance(second.surface[0]).min(), second.distance(first.surface[0]).min()))


def mismatch(first: Solid, second: Solid) -> float:
    """How far the first's surface is from the second's, but for a few points. Symmetry makes poses alike."""
    return float(np.quantile(np.abs(second.distance(first.surface[0])), _MOST_OF_A_SURFACE))


def fits_in(solid: Solid, container: Solid) -> bool:
    """A mesh's cavity is as wide as its opening, since things come to lie on its sloping walls."""
    if not container.opens_upwards:
        return False
    outline = np.pad(footprint(solid), ((0, 0), (0, 1)))
    return bool(container.depth_inside(outline, np.inf if is_irregular(container) else WALL).min() > -OVERLAP)


def lowered_onto(solid: Solid, base: Solid) -> Solid | None:
    """Brought down from above until it touches, or None if it passes by."""
    (cells, tops), (own_cells, bottoms) = _columns(base, 1.0), _columns(solid, -1.0)
    _, theirs, own = np.intersect1d(cells, own_cells, assume_unique=True, return_indices=True)
    if not len(own):
        return None
    rise = max(float((tops[theirs] - bottoms[own]).max()), base.bottom - solid.bottom)
    return solid.at(transform((0, 0, rise)) @ solid.T_base_solid)


def _columns(solid: Solid, side: float) -> tuple[Array, Array]:
    """The columns that it is in, as complex numbers, and its highest (side 1) or lowest (-1) z in each."""
    mesh = solid.model.mesh
    points = apply(solid.T_base_solid, np.vstack([mesh.vertices, mesh.sample(_COLUMN)[0]]))
    points = points[np.argsort(-side * points[:, 2])]
    cells, first = np.unique(np.rint(points[:, :2] / _COLUMN) @ np.array([1, 1j]), return_index=True)
    return cells, points[first, 2]
