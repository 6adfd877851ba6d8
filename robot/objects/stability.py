"""The poses in which a convex hull comes to rest on a table."""

import math

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array, cross, turn_between
from caprig.robot.objects.model import RestingPose

_ALIKE = math.cos(math.radians(22))
_RAREST = 0.012
_SHALLOWEST = 0.0002
"""A pose is no rest if tipping out of it raises the centre of mass by less than this."""


def resting_poses(hull: TriangleMesh, centre_of_mass: Array) -> list[RestingPose]:
    """It is dropped on every face, and tips for as long as that lowers its centre of mass."""
    corners = hull.vertices[hull.faces] - centre_of_mass
    normals = hull.area_normals / np.maximum(np.linalg.norm(hull.area_normals, axis=1, keepdims=True), 1e-30)
    heights = (normals @ (hull.vertices - centre_of_mass).T).max(axis=1)
    heights[~normals.any(axis=1)] = np.inf
    chances = np.bincount(_last_faces(hull, corners, normals, heights), _solid_angles(corners)) / (
        4 * math.pi
    )
    found: list[tuple[Array, float]] = []
    for face in sorted(np.flatnonzero(chances), key=lambda face: (round(heights[face], 6), -chances[face])):
        same = next((index for index, (down, _) in enumerate(found) if down @ normals[face] > _ALIKE), None)
        if same is None:
            found.append((normals[face], chances[face]))
        else:
            found[same] = found[same][0], found[same][1] + chances[face]
    kept = sorted((pose for pose in found if pose[1] >= _RAREST), key=lambda pose: -pose[1])
    total = sum(chance for _, chance in kept)
    return [
        RestingPose(turn_between(down, np.array([0.0, 0.0, -1.0])), chance / total) for down, chance in kept
    ]


def _last_faces(hull: TriangleMesh, corners: Array, normals: Array, heights: Array) -> NDArray[np.intp]:
    """The face on which it ends up from each. Basins are joined over their lowest passes first."""
    ends = np.sort(np.stack([hull.faces, np.roll(hull.faces, -1, axis=1)], axis=2), axis=2).reshape(-1, 2)
    sides = np.lexsort(ends.T).reshape(-1, 2)
    first, second = (sides // 3).T
    a, b = corners[first, sides[:, 0] % 3], corners[first, (sides[:, 0] + 1) % 3]
    along = (b - a) / np.linalg.norm(b - a, axis=1, keepdims=True)
    foot = a - along * (a * along).sum(axis=1, keepdims=True)
    turns = [(cross(normals[faces], foot) * along).sum(axis=1) for faces in (first, second)]
    # On its way over an edge it is highest when the centre of mass is above that edge, if it ever is.
    passes = np.maximum(heights[first], heights[second])
    passes = np.where(turns[0] * turns[1] < 0, np.maximum(np.linalg.norm(foot, axis=1), passes), passes)
    leads_to = list(range(len(heights)))

    def last(face: int) -> int:
        while leads_to[face] != face:
            leads_to[face] = leads_to[leads_to[face]]
            face = leads_to[face]
        return face

    for edge in np.lexsort([np.minimum(heights[first], heights[second]), passes]).tolist():
        lower, higher = sorted((last(first[edge]), last(second[edge])), key=heights.__getitem__)
        if not passes[edge] > heights[higher] + _SHALLOWEST:
            leads_to[higher] = lower
    return np.array([last(face) for face in range(len(heights))])


def _solid_angles(corners: Array) -> Array:
    """Of triangles (n, 3, 3) seen from the origin, by the formula of Van Oosterom and Strackee."""
    rays = corners / np.linalg.norm(corners, axis=2, keepdims=True)
    cosines = (rays * np.roll(rays, 1, axis=1)).sum(axis=(1, 2))
    return np.asarray(2 * np.arctan2(np.abs(np.linalg.det(rays)), 1 + cosines))
