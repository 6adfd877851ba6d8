"""A model of an object that is in no catalogue, from one view: the space under its top that may be solid."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.regions import grown, shrunk
from caprig.monitors.perception.vessels import Vessel, vessel_of
from caprig.robot.geometry.mesh import TriangleMesh, joined
from caprig.robot.geometry.transforms import Array, Mask, rotation_z, transform
from caprig.robot.objects.cavities import find_cavity
from caprig.robot.objects.mesh_model import MeshModel
from caprig.robot.objects.model import Interior, RestingPose
from caprig.robot.objects.solid import Solid

_FINEST, _MOST_CELLS = 0.004, 36
_FEWEST_POINTS, _MOST_POINTS, _NEIGHBOURS = 12, 1500, 6
_LEAST_HANDLE = 0.012
"""As a share of a vessel's points."""
_SHALLOWEST_BOWL, _DEEPEST_BOWL = 0.3, 1.4
"""In radii. Beyond these a vessel is a plate or a cup."""
_SHALLOWEST = 0.014
"""The ripple of depth can make a smaller hollow."""
_PIECE = 0.035
"""About the size of each convex piece."""
_MOST_PIECES = 14
_YAWS = np.radians(np.arange(-45, 45))
_PER_METRE_LOPSIDED = 25.0
_SHIFT_BY_LENGTH, _SHIFT_BY_HEIGHT = 0.04, 0.12
"""How far its centre may be off: thin limbs are missed, and a tall thing hides more of its far side."""


@dataclass(frozen=True, eq=False)
class ScannedModel(MeshModel):
    """Its z was up when it was seen, and it is known in no other pose."""

    is_exact = False

    @cached_property
    def centre_error(self) -> float:
        """Its true axes are unknown too, and a box round a lopsided shape has another centre at each yaw."""
        turned = self.corners[:, :2] @ np.array([rotation_z(yaw)[:2, :2] for yaw in _YAWS])
        shifts = np.hypot(*(turned.min(axis=1) + turned.max(axis=1)).T) / 2
        unseen = _SHIFT_BY_LENGTH * max(self.size) + _SHIFT_BY_HEIGHT * self.size[2]
        return math.hypot(unseen, float(shifts.max()))

    @property
    def resting_poses(self) -> list[RestingPose]:
        return [RestingPose(np.eye(3), 1.0)]

    @cached_property
    def interior(self) -> Interior | None:
        cavity = find_cavity(self.visual, [np.eye(3)])
        return cavity if cavity and cavity.rim - cavity.floor > _SHALLOWEST else None


class ScannedVessel(ScannedModel):
    """Its hollow was measured all round, so even a plate's is real."""

    centre_error = 0.0

    @cached_property
    def interior(self) -> Interior | None:
        return find_cavity(self.visual, [np.eye(3)])


class ScannedBowl(ScannedVessel):
    shape, kind = "bowl", "bowl"


def core_points(explanation: Explanation, mask: Mask) -> Array:
    """Those of its points whose depth is its own, and not smeared from what is behind or in front."""
    frame = explanation.frame
    for radius in range(_inset(explanation), -1, -1):
        pixels = np.flatnonzero(shrunk(mask, radius) & (frame.depth > 0))
        if len(pixels) > max(0.4 * np.count_nonzero(mask), _FEWEST_POINTS):
            break
    # A regular grid keeps neighbours evenly apart, which is how strays are told.
    stride = max(math.isqrt(len(pixels) // _MOST_POINTS), 1)
    rows, columns = np.divmod(pixels, mask.shape[1])
    points = frame.points_at(pixels[(rows % stride == 0) & (columns % stride == 0)])
    if len(points) < _FEWEST_POINTS:
        return points
    from scipy.spatial import KDTree

    spacing = KDTree(points).query(points, _NEIGHBOURS)[0][:, -1]
    return np.asarray(points[spacing < 2.5 * np.median(spacing)])


def vessel_in(explanation: Explanation, mask: Mask, points: Array, floor: float) -> Vessel | None:
    pitch, sigma = explanation.pitch_at(points[0]), explanation.sigma_at(points[0])
    vessel = vessel_of(points, floor, pitch + sigma, _inset(explanation) * pitch)
    return vessel if vessel and _has_a_floor(explanation, mask, vessel.foot) else None


def scan(
    explanation: Explanation, mask: Mask, points: Array, floor: float, vessel: Vessel | None
) -> Solid | None:
    """Of what shows in `mask` with these `points`, and stands at the height `floor`."""
    if len(points) < _FEWEST_POINTS:
        return None
    R_base_own = box_axes(points)
    pitch, sigma = explanation.pitch_at(points[0]), explanation.sigma_at(points[0])
    own, parts = points @ R_base_own, list[tuple[TriangleMesh, list[Array]]]()
    step = max(_FINEST, 1.2 * pitch, float(np.ptp(own, axis=0).max()) / _MOST_CELLS)
    if vessel:
        vessel = replace(vessel, foot=vessel.foot @ R_base_own)
        parts.append((vessel.mesh, vessel.hulls))
        own = own[vessel.is_beyond(own, pitch + 2 * sigma)]
        own = own[_is_dense(own, 2.5 * step) & (own[:, 2] > floor + 3 * sigma)] if len(own) else own
    else:
        # Its mask may take in its shadow on the table.
        own = own[own[:, 2] > floor + min(2 * sigma, (np.percentile(own[:, 2], 90) - floor) / 2)]
    if len(own) >= max(_FEWEST_POINTS, _LEAST_HANDLE * len(points)):
        parts += _carved(explanation, mask, own, floor, step, R_base_own)
    if not parts:
        return None
    mesh = joined([mesh for mesh, _ in parts])
    kind = ScannedModel if not vessel else ScannedBowl if _is_a_bowl(vessel) else ScannedVessel
    model = kind.centred(mesh, [hull for _, hulls in parts for hull in hulls])
    centre = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    return Solid(model, transform(R_base_own @ centre, R_base_own))


def box_axes(points: Array) -> Array:
    """The rotation of a small upright box round them.

    A tee has three boxes of one area, with centres far apart, so one that halves the outline is preferred.
    """
    outline = np.asarray(cv2.convexHull(points[:, :2].astype(np.float32)), float)[:, 0]
    edges = np.roll(outline, 1, axis=0) - outline
    middle = np.average(outline + edges / 2, axis=0, weights=np.hypot(*edges.T) + 1e-9)
    rotations = np.array([rotation_z(yaw) for yaw in _YAWS])
    local = (outline - middle) @ rotations[:, :2, :2]
    areas = np.maximum(np.ptp(local, axis=1), _FINEST).prod(axis=1)
    lopsided = np.abs(local.min(axis=1) + local.max(axis=1)).min(axis=1) / 2
    return np.asarray(rotations[np.argmin(areas / areas.min() + _PER_METRE_LOPSIDED * lopsided)])


def _is_a_bowl(vessel: Vessel) -> bool:
    rim, floor = vessel.profile[[0, -1], 1]
    return bool(_SHALLOWEST_BOWL * vessel.radius < rim - floor < _DEEPEST_BOWL * vessel.radius)


def _inset(explanation: Explanation) -> int:
    return max(explanation.smear // 2, 1)


def _is_dense(points: Array, reach: float) -> Mask:
    from scipy.spatial import KDTree

    return np.asarray(KDTree(points).query(points, _NEIGHBOURS)[0][:, -1] < reach)


def _has_a_floor(explanation: Explanation, mask: Mask, foot: Array) -> bool:
    """Through a ring the table shows."""
    (pixel,), (depth,), _ = explanation.frame.pixels_of(foot[None])
    return bool(mask.take(pixel) or explanation.frame.depth.take(pixel) < depth - _SHALLOWEST)


def _carved(
    explanation: Explanation, mask: Mask, points: Array, floor: float, step: float, R_base_own: Array
) -> list[tuple[TriangleMesh, list[Array]]]:
    """The space under the points that is not seen to be empty, with its convex pieces, if there is any."""
    origin = np.append(points[:, :2].min(axis=0) - 3 * step, floor + step / 2)
    tops = _top_view(points - origin, step)
    solid = np.arange(max(int(tops.max() / step + 1.5), 1)) * step <= np.maximum(tops, 0)[..., None]
    solid &= np.isfinite(tops)[..., None]
    cells = np.argwhere(solid)
    is_air = _seen_to_be_empty(explanation, mask, (origin + cells * step) @ R_base_own.T)
    solid[tuple(cells[is_air].T)] = False
    if np.count_nonzero(solid) < _FEWEST_POINTS:
        return []
    mesh = _skin(solid, step).moved(transform(origin))
    # What touches its support is never seen.
    lowest = mesh.vertices[:, 2].min()
    if lowest < floor + 5 * step:
        mesh.vertices[mesh.vertices[:, 2] < lowest + step / 2, 2] = floor
    return [(mesh, _pieces(origin + np.argwhere(solid) * step, step))]


def _top_view(points: Array, step: float) -> Array:
    """The highest point in each cell; minus infinity outside the object."""
    from scipy import ndimage

    cells = np.rint(points[:, :2] / step).astype(int)
    tops = np.full(cells.max(axis=0) + 4, -np.inf)
    np.maximum.at(tops, tuple(cells.T), points[:, 2])
    seen = np.isfinite(tops)
    # The points stop short of its outline. Carving takes back what is too much.
    outline = shrunk(grown(seen, 2), 1)
    nearest = ndimage.distance_transform_edt(~seen, None, False, True)
    tops = np.where(outline, ndimage.median_filter(tops[tuple(nearest)], 3), -np.inf)
    # A hollow hides a part of its own floor.
    holes, count = ndimage.label(ndimage.binary_fill_holes(outline) & ~outline)
    for hole in (holes == label for label in range(1, count + 1)):
        tops[hole] = np.percentile(tops[grown(hole, 1) & outline], 10)
    return np.asarray(tops)


def _seen_to_be_empty(explanation: Explanation, mask: Mask, points: Array) -> Mask:
    pixels, depths, inside = explanation.frame.pixels_of(points)
    seen, sigma = explanation.frame.depth.take(pixels), explanation.sigma_at(points[0])
    is_hidden = (seen > 0) & (seen < depths - 0.03)
    return np.asarray(inside & np.where(mask.take(pixels), seen > depths + 2 * sigma + 0.004, ~is_hidden))


def _skin(solid: Mask, step: float) -> TriangleMesh:
    """The outer faces of the cells, with their corners smoothed."""
    padded, quads = np.pad(solid, 1), []
    for axis, (first, second) in enumerate(np.eye(3, dtype=int)[[(1, 2), (2, 0), (0, 1)]]):
        ring = np.array([0 * first, first, first + second, second]) + np.eye(3, dtype=int)[axis]
        change = np.diff(padded.astype(np.int8), axis=axis)
        quads += [np.argwhere(change < 0)[:, None] + ring, np.argwhere(change > 0)[:, None] + ring[::-1]]
    corners = np.vstack(quads).reshape(-1, 3)
    _, first_use, index = np.unique(corners @ (1 << 20, 1 << 10, 1), return_index=True, return_inverse=True)
    vertices, rings = (corners[first_use] - 1.5) * step, index.reshape(-1, 4)
    centres = vertices[rings].mean(axis=1).repeat(4, axis=0)
    vertices = np.column_stack([np.bincount(index, axis) for axis in centres.T]) / np.bincount(index)[:, None]
    return TriangleMesh(vertices, np.vstack([rings[:, :3], rings[:, [0, 2, 3]]]).astype(np.int32))


def _pieces(centres: Array, step: float) -> list[Array]:
    """Clusters of the cells, as the corners of their hulls."""
    from scipy.cluster.vq import kmeans2
    from scipy.spatial import ConvexHull

    count = int(np.clip(np.prod(np.ptp(centres[:, :2], axis=0) / _PIECE + 1) / 2, 1, _MOST_PIECES))
    starts = centres[np.linspace(0, len(centres) - 1, count).astype(int)]
    with warnings.catch_warnings(action="ignore"):
        labels = kmeans2(centres, starts, minit="matrix")[1]
    cube = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * 0.8 * step
    clusters = ((centres[labels == label, None] + cube).reshape(-1, 3) for label in np.unique(labels))
    return [corners[ConvexHull(corners).vertices] for corners in clusters]
