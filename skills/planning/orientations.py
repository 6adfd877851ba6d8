"""The ways up in which an object can be set down. Each is the unit vector, in its own frame, that is up."""

import math
from functools import lru_cache

import numpy as np

from caprig.robot.geometry.mesh import hull_mesh
from caprig.robot.geometry.transforms import Array, cross, turn_between
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.obstacles import UP

SAME_WAY_UP = math.cos(math.radians(20))
_UNSURE = math.cos(math.radians(2))
_LIKELY = 0.03


def settled_up(solid: Solid) -> Array:
    """The nearest to its present one in which it rests on a level surface."""
    up = solid.rotation[2]
    if solid.model.round_axes == 3:
        return np.asarray(up)
    if solid.rolls and not solid.is_container:
        return np.asarray(up * (1, 1, 0) / math.hypot(*up[:2]))
    nearest = nearest_stable(solid.model, up)
    return up if nearest @ up > _UNSURE and not solid.model.is_symmetric else nearest


def nearest_stable(model: ObjectModel, up: Array) -> Array:
    stable = _stable_ups(model)
    return np.asarray(stable[(stable @ up).argmax()])


def resting_ups(model: ObjectModel) -> list[Array]:
    """Those that it keeps without being balanced, likeliest first."""
    ups = [pose.rotation[2] for pose in model.resting_poses if pose.chance > _LIKELY]
    if model.ends_alike and not model.round_axes:
        return [sign * axis for axis in np.eye(3)[np.argsort(model.size)] for sign in (1, -1)]
    return [*ups, *(-up for up in ups)] if model.ends_alike else ups


def is_up(solid: Solid, up: Array) -> bool:
    rise = float(solid.rotation[2] @ up)
    return (abs(rise) if solid.model.ends_alike else rise) > SAME_WAY_UP


def righted(solid: Solid, up: Array) -> Array:
    """Its rotation after the least turn that brings that way up."""
    return np.asarray(turn_between(solid.rotation @ up, UP) @ solid.rotation)


@lru_cache(maxsize=64)
def _stable_ups(model: ObjectModel) -> Array:
    """(n, 3): against each face of its hull that has the centre of mass over it."""
    hull = hull_mesh(model.corners)
    corners = hull.vertices[hull.faces] - model.centre_of_mass
    normals = hull.area_normals / np.maximum(np.linalg.norm(hull.area_normals, axis=1, keepdims=True), 1e-18)
    within = np.einsum("nkj,nj->nk", cross(corners, np.roll(corners, -1, axis=1)), normals)
    return np.asarray(-normals[(within > -1e-9).all(axis=1)])
