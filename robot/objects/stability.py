"""The poses in which a convex hull comes to rest on a table."""

import math

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array, turn_between
from caprig.robot.objects.model import RestingPose

_DIRECTIONS, _NEIGHBOURS = 1200, 9
_ALIKE = math.cos(math.radians(22))
_RAREST = 0.012


def resting_poses(hull: TriangleMesh, centre_of_mass: Array) -> list[RestingPose]:
    """It is dropped with every side down, and tips for as long as that lowers its centre of mass."""
    from scipy.spatial import KDTree

    corners = hull.vertices - centre_of_mass
    normals = hull.area_normals / np.linalg.norm(hull.area_normals, axis=1, keepdims=True)
    face_heights = np.einsum("ij,ij->i", normals, corners[hull.faces[:, 0]])
    downs = _spread_over_sphere(_DIRECTIONS)
    heights = (downs @ corners.T).max(axis=1)
    near = KDTree(downs).query(downs, _NEIGHBOURS)[1]
    ends = near[np.arange(len(downs)), heights[near].argmin(axis=1)]
    while (ends[ends] != ends).any():
        ends = ends[ends]
    sinks, counts = np.unique(ends, return_counts=True)
    found: list[tuple[Array, float]] = []
    for sink, count in sorted(zip(sinks, counts, strict=True), key=lambda pair: heights[pair[0]]):
        closeness = normals @ downs[sink]
        nearby = closeness >= min(math.cos(0.15), closeness.max())
        down = normals[np.where(nearby, face_heights, np.inf).argmin()]
        same = next((index for index, (other, _) in enumerate(found) if other @ down > _ALIKE), None)
        if same is None:
            found.append((down, count / len(downs)))
        else:
            found[same] = found[same][0], found[same][1] + count / len(downs)
    kept = sorted((pose for pose in found if pose[1] >= _RAREST), key=lambda pose: -pose[1])
    total = sum(chance for _, chance in kept)
    return [
        RestingPose(turn_between(down, np.array([0.0, 0.0, -1.0])), chance / total) for down, chance in kept
    ]


def _spread_over_sphere(count: int) -> Array:
    heights, angles = (np.arange(count) + 0.5) * 2 / count - 1, np.arange(count) * math.pi * (3 - 5**0.5)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
