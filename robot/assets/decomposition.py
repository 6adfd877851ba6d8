"""Approximate convex decomposition: the piece whose hull stands farthest off the surface is cut in two.

Triangles are clipped exactly, so a shape with flat faces comes out as it is. Voxel methods such as V-HACD
left hulls 4 to 7 mm proud of the inside of scanned mugs, bowls and plates.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError

from caprig.robot.assets.topology import components, is_shell
from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array, cross

TOLERANCE = 0.0015
"""How far a hull may stand off the surface, unless that takes more than `MOST_HULLS`."""
MOST_HULLS, MOST_COMPONENTS = 96, 256
_CORNER_TOLERANCE, _MOST_CORNERS = 0.00015, 200
"""A hull keeps only the corners that it takes to come this near to all the others."""
_THINNEST = 0.001
_ON_PLANE = 1e-7
_SAMPLES, _SAMPLES_FOR_A_GAP, _POINTS_FOR_A_CUT, _NEIGHBOURS = 60_000, 500, 120, 4
_AREA_WEIGHT = 0.1
_FACES_TRIED, _FACE_CUTS, _FLAT = 60, 6, 0.002
"""A face is worth cutting along if it has this share of a piece's area."""

Plane = tuple[Array, float]
"""A unit normal, and the offset along it."""


@dataclass(frozen=True, eq=False)
class _Piece:
    """What lies within a convex cell."""

    triangles: Array
    """(n, 3, 3), clipped to the cell."""
    cell: Array
    """(m, 2, 3): the cell's edges."""
    buried: Array
    """The cell's corners that lie within the material."""
    corners: Array
    """Of its hull."""
    gap: float
    """How far that stands off the surface."""


class _Component:
    """A connected surface."""

    def __init__(self, mesh: TriangleMesh, spacing: float) -> None:
        triangles = mesh.vertices[mesh.faces]
        self._points, self._normals, _ = mesh.sample(spacing)
        self._tree, self._spacing = KDTree(self._points, 32, compact_nodes=False), spacing
        self._rng = np.random.default_rng(0)
        self._is_shell = is_shell(mesh)
        ends = zip(triangles.min(axis=(0, 1)) - 0.01, triangles.max(axis=(0, 1)) + 0.01, strict=True)
        self.whole = self._piece(triangles, np.array(list(product(*ends))))

    def _outside(self, points: Array) -> Array:
        """How far points are from the surface; negative within the material."""
        distances, nearest = self._tree.query(points, _NEIGHBOURS, eps=0.1)
        if self._is_shell:
            return np.asarray(distances[:, 0])
        sides = ((points[:, None] - self._points[nearest]) * self._normals[nearest]).sum(axis=2).mean(axis=1)
        # Samples are sparse, so a point on the surface itself is some way from the nearest.
        is_near = distances[:, 0] < 1.5 * self._spacing
        return np.asarray(np.where(is_near, sides, np.copysign(distances[:, 0], sides)))

    def _piece(self, triangles: Array, cell_corners: Array) -> _Piece:
        cell = _hull(cell_corners)
        buried = cell.points[cell.vertices]
        buried = buried[self._outside(buried) < -TOLERANCE / 2]
        hull = _hull(np.vstack([triangles.reshape(-1, 3), buried]))
        skin = TriangleMesh(hull.points, hull.simplices)
        gap = self._outside(skin.sample(math.sqrt(hull.area / _SAMPLES_FOR_A_GAP))[0]).max()
        edges = cell.points[np.stack([cell.simplices, np.roll(cell.simplices, 1, axis=1)], axis=2)]
        return _Piece(triangles, edges.reshape(-1, 2, 3), buried, hull.points[hull.vertices], float(gap))

    def halves(self, piece: _Piece) -> list[_Piece]:
        edges = np.stack([piece.triangles, np.roll(piece.triangles, 1, axis=1)], axis=2).reshape(-1, 2, 3)
        edges = self._rng.permutation(edges)
        corners = self._rng.permutation(piece.corners)[:_POINTS_FOR_A_CUT]
        points = np.vstack([corners, piece.buried, edges[:_POINTS_FOR_A_CUT, 0]])
        cuts = [plane for plane in _cuts(piece) if _divides(corners, plane)]
        if not cuts:
            return [replace(piece, gap=0.0)]
        normal, offset = min(cuts, key=lambda plane: self._cost(piece, points, edges, plane))
        halves, section = [], _crossings(piece.cell, (normal, offset))
        for side in (1, -1):
            triangles = _clipped(piece.triangles, (side * normal, side * offset))
            behind = piece.cell[side * (piece.cell[:, 0] @ normal - offset) < _ON_PLANE, 0]
            if len(triangles):
                halves.append(self._piece(triangles, np.vstack([behind, section])))
        return halves

    def _cost(self, piece: _Piece, points: Array, edges: Array, plane: Plane) -> float:
        """The volume of both hulls. No one cut opens a ring, so their area settles that for a short cut."""
        inner = _crossings(piece.cell, plane)
        section = np.vstack([_crossings(edges, plane)[:_POINTS_FOR_A_CUT], inner[self._outside(inner) < 0]])
        heights, cost = points @ plane[0] - plane[1], 0.0
        for side in (1, -1):
            behind = points[side * heights < -_ON_PLANE]
            hull = _hull(np.vstack([behind, section, _in_plane(piece, (side * plane[0], side * plane[1]))]))
            cost += hull.volume + _AREA_WEIGHT * piece.gap * hull.area
        return float(cost)


def decompose(mesh: TriangleMesh, progress: Callable[[float], None] = lambda _: None) -> list[Array]:
    """The corners of convex pieces that together have its shape. `progress` gets the share that is done."""
    spacing = max(math.sqrt(np.linalg.norm(mesh.area_normals, axis=1).sum() / _SAMPLES), TOLERANCE / 2)
    parts = [_Component(part, spacing) for part in _connected(mesh)]
    pieces = [(component, component.whole) for component in parts]
    for cut in range(MOST_HULLS - 1):
        component, worst = pieces[index := int(np.argmax([piece.gap for _, piece in pieces]))]
        if worst.gap < TOLERANCE:
            break
        pieces[index : index + 1] = [(component, half) for half in component.halves(worst)]
        progress(max(cut / MOST_HULLS, TOLERANCE / worst.gap))
    return [simplified(piece.corners) for _, piece in pieces]


def simplified(points: Array) -> Array:
    """Fewer corners for nearly the same hull, which engines then collide faster and more steadily."""
    hull = _hull(points)
    corners: Array = hull.points[hull.vertices]
    kept = set(corners.argmin(axis=0)) | set(corners.argmax(axis=0))
    while len(kept) < min(_MOST_CORNERS, len(corners)):
        try:
            planes = ConvexHull(corners[sorted(kept)]).equations
        except QhullError:
            planes = _hull(corners[sorted(kept)]).equations
            kept |= {*(corners @ planes[:, :3].T).argmax(axis=0)}
            if np.linalg.matrix_rank(corners[sorted(kept)] - corners[min(kept)], _ON_PLANE) < 3:
                return corners
            continue
        beyond = corners @ planes[:, :3].T + planes[:, 3]
        worst = beyond.max(axis=0)
        if worst.max() < _CORNER_TOLERANCE:
            break
        kept |= {*beyond.argmax(axis=0)[worst > 0.7 * worst.max()]}
    return corners[sorted(kept)]


def _connected(mesh: TriangleMesh) -> list[TriangleMesh]:
    """Too many parts are taken as one surface."""
    mesh = TriangleMesh(mesh.vertices, mesh.faces[np.linalg.norm(mesh.area_normals, axis=1) > 0])
    labels = components(mesh)
    if labels.max() >= MOST_COMPONENTS:
        return [mesh]
    return [TriangleMesh(mesh.vertices, mesh.faces[labels == label]) for label in np.unique(labels)]


def _hull(points: Array) -> ConvexHull:
    """A flat set of points is given some thickness."""
    try:
        hull = ConvexHull(points)
        if hull.volume > 0.02 * _THINNEST * hull.area:
            return hull
    except QhullError:
        pass
    centred = points - points.mean(axis=0)
    for axis in np.linalg.eigh(centred.T @ centred)[1].T:
        if np.ptp(points @ axis) < _THINNEST:
            points = np.vstack([points + axis * _THINNEST / 2, points - axis * _THINNEST / 2])
    return ConvexHull(points, qhull_options="QJ")


def _cuts(piece: _Piece) -> Iterator[Plane]:
    """Across its own and the file's axes, and along its largest flat faces that look into a hollow."""
    centred = piece.corners - piece.corners.mean(axis=0)
    for axis in (*np.eye(3), *np.linalg.eigh(centred.T @ centred)[1].T[1:]):
        low, high = (piece.corners @ axis).min(), (piece.corners @ axis).max()
        yield from ((axis, low + share * (high - low)) for share in (0.25, 0.5, 0.75))
    areas = np.linalg.norm(normals := _normals(piece.triangles), axis=1)
    planes = {}
    for face in np.argsort(-areas)[: min(_FACES_TRIED, np.count_nonzero(areas > _FLAT * areas.sum()))]:
        normal = normals[face] / areas[face]
        offset = float(piece.triangles[face, 0] @ normal)
        if _divides(piece.corners, (normal, offset)):
            planes[(*normal.round(4), round(offset, 5))] = normal, offset
    yield from list(planes.values())[:_FACE_CUTS]


def _divides(points: Array, plane: Plane) -> bool:
    heights = points @ plane[0] - plane[1]
    return bool(min(-heights.min(), heights.max()) > TOLERANCE / 2)


def _normals(triangles: Array) -> Array:
    """Each times twice the area."""
    return np.asarray(cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))


def _crossings(edges: Array, plane: Plane) -> Array:
    """Where edges (n, 2, 3) pass through the plane."""
    first, last = (edges.reshape(-1, 3) @ plane[0] - plane[1]).reshape(-1, 2).T
    crosses = (first < -_ON_PLANE) & (last > _ON_PLANE) | (first > _ON_PLANE) & (last < -_ON_PLANE)
    shares = (first[crosses] / (first[crosses] - last[crosses]))[:, None]
    return np.asarray(edges[crosses, 0] * (1 - shares) + edges[crosses, 1] * shares)


def _in_plane(piece: _Piece, plane: Plane) -> Array:
    """The corners in the plane of those triangles that reach behind it."""
    heights = (piece.triangles.reshape(-1, 3) @ plane[0] - plane[1]).reshape(-1, 3)
    is_in = np.abs(heights) <= _ON_PLANE
    if not is_in.any():
        return np.empty((0, 3))
    return np.asarray(piece.triangles[is_in & (heights < -_ON_PLANE).any(axis=1, keepdims=True)])


def _clipped(triangles: Array, plane: Plane) -> Array:
    """Their parts behind the plane."""
    normal, offset = plane
    heights = triangles @ normal - offset
    heights[np.abs(heights) < _ON_PLANE] = 0.0
    lowest, highest = heights.min(axis=1), heights.max(axis=1)
    facing = _normals(triangles) @ normal > 0
    kept = [triangles[(highest <= 0) & ((lowest < 0) | facing)]]
    crossing = (lowest < 0) & (highest > 0)
    triangles, heights = triangles[crossing], heights[crossing]
    # Each is turned so that its first corner is the one that is alone on its side.
    is_tip_kept = (heights < 0).sum(axis=1) == 1
    order = (
        np.where(is_tip_kept, heights.argmin(axis=1), heights.argmax(axis=1))[:, None] + np.arange(3)
    ) % 3
    a, b, c = np.take_along_axis(triangles, order[..., None], axis=1).transpose(1, 0, 2)
    ha, hb, hc = np.take_along_axis(heights, order, axis=1).T[..., None]
    ab, ac = a + (b - a) * ha / (ha - hb), a + (c - a) * ha / (ha - hc)
    for corners, chosen in (
        ((a, ab, ac), is_tip_kept),
        ((ab, b, c), ~is_tip_kept),
        ((ab, c, ac), ~is_tip_kept),
    ):
        kept.append(np.stack(corners, axis=1)[chosen])
    return np.concatenate(kept)
