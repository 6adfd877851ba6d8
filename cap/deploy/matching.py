"""Which entry of a scene each perceived object stands for, going by its looks and its place."""

import math
from collections.abc import Mapping
from itertools import permutations

import numpy as np
from scipy.optimize import linear_sum_assignment

from caprig.monitors.conditions.naming import without_number
from caprig.robot.assets.loading import file_of
from caprig.robot.geometry.transforms import Array, apply, rotation_from_rpy, transform, vec3
from caprig.robot.objects.assembly import Assembly
from caprig.robot.objects.mesh_model import MeshModel
from caprig.robot.objects.parts import plain_words
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import ObjectState
from caprig.sim.scene.entry import Entry
from caprig.sim.scene.scene import Scene

_SIZE_ERROR, _SIZE_SHARE, _MESH_SHARE = 0.005, 0.05, 0.3
_UNLIKE = 2.0
"""Two differences among colour, shape and size make it another object."""
_NEEDED = 0.6
"""An entry that every layout has is filled before one that only some have."""


def match(objects: Mapping[str, ObjectState], scene: Scene) -> dict[str, Entry]:
    """By the objects' names. Those that no entry has room for are left out."""
    seats = [(entry, n < entry.count.min) for entry in scene.objects for n in range(int(entry.count.max))]
    costs = np.zeros((len(objects), len(seats)))
    for row, thing in enumerate(objects.values()):
        own = {entry.name: unlikeness(thing, entry) for entry in scene.objects}
        # Leaving an object out costs 0, so every likeness is a gain.
        costs[row] = [
            own[entry.name] - _UNLIKE - _NEEDED * needed if own[entry.name] < _UNLIKE else 0.0
            for entry, needed in seats
        ]
    names = list(objects)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {names[row]: seats[seat][0] for row, seat in pairs if costs[row, seat] < 0}


def unlikeness(thing: ObjectState, entry: Entry) -> float:
    """One for each of colour, shape and size that differs. Name, place and fit only break ties."""
    solid = in_axes_of(entry, thing.solid)
    differences = (thing.color not in entry.colors) + (not has_shape(solid, entry)) + (not fits(solid, entry))
    name = plain_words(thing.name)
    is_named = plain_words(entry.name) in (name, without_number(name))
    astray = off_position(solid, entry) + float(np.abs(_excess(solid, entry)).sum())
    is_raised = not thing.on_table
    return (
        differences
        + min(2 * astray, 0.3)
        + 0.1 * (is_raised != bool(entry.on_top_of))
        + 0.01 * (not is_named)
    )


def has_shape(solid: Solid, entry: Entry) -> bool:
    """Perception may take a mesh that it has no model of for any shape."""
    if (file := file_of(solid.model)) is not None:
        return file == entry.file
    return entry.shape == solid.shape or entry.file is not None


def fits(solid: Solid, entry: Entry) -> bool:
    """For a solid in the entry's axes."""
    return bool((np.abs(_excess(solid, entry)) <= size_error(solid, entry)).all())


def size_error(solid: Solid, entry: Entry) -> Array:
    share = _MESH_SHARE if entry.file and not file_of(solid.model) else _SIZE_SHARE
    return np.array([_SIZE_ERROR + share * extent for extent in solid.size])


def nearest_size(solid: Solid, entry: Entry) -> Array:
    """Of those that the entry can draw."""
    size = [float(np.median(solid.size))] * 3 if len(entry.size) == 1 else solid.size
    if entry.scale and entry.asset:
        return np.multiply(entry.asset.extents, entry.scale.nearest(max(size) / max(entry.asset.extents)))
    return np.array([extent.nearest(own) for extent, own in zip(entry.extents, size, strict=True)])


def off_position(solid: Solid, entry: Entry) -> float:
    """How far it is from the position or region that the entry gives, if it gives one."""
    if entry.region:
        beyond = np.abs(solid.position[:2] - entry.region.centre) - entry.region.half
        return float(np.linalg.norm(np.maximum(beyond, 0)))
    axes = zip(entry.position or (), solid.position, strict=False)
    return math.hypot(*(axis.nearest(own) - own for axis, own in axes))


def up_of(entry: Entry) -> Array:
    """The vertical, in the entry's own axes."""
    up: Array = rotation_from_rpy(entry.angles or (0, 0, 0))[2]
    return up


def in_axes_of(entry: Entry, solid: Solid) -> Solid:
    """The same solid, with its axes named as suits the entry best. Perception names a box's at will."""
    model = solid.model
    if file_of(model) or isinstance(model, Assembly):
        return solid
    is_boxy = entry.file or not (model.round_axes or solid.is_container)
    upright = [(0, 1, 2), (1, 0, 2)][: 1 + (not model.round_axes)]
    orders = list(permutations(range(3), 3)) if is_boxy else upright
    up, turned, shape = up_of(entry), [], type(model) if model.is_exact else Box
    for order in orders:
        for signs in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
            x, z = (solid.rotation[:, order[axis]] * sign for axis, sign in zip((0, 2), signs, strict=True))
            if solid.is_container and z @ solid.rotation[:, 2] < 0:
                continue
            T_base_solid = transform(solid.position, np.column_stack([x, np.cross(z, x), z]))
            turned.append(Solid(shape(vec3(np.take(solid.size, order))), T_base_solid))

    def cost(other: Solid) -> float:
        misfit = float(np.abs(_excess(other, entry)).sum()) + (not fits(other, entry))
        return misfit + 0.05 * (1 - float(other.rotation[2] @ up)) + 1e-5 * abs(other.yaw)

    best = min(turned, key=cost)
    if not isinstance(model, MeshModel):
        return best
    T_new_old = transform(rotation=best.rotation.T @ solid.rotation)
    hulls = [apply(T_new_old, hull) for hull in model.given_hulls]
    return Solid(model.centred(model.mesh.moved(T_new_old), hulls), best.T_base_solid)


def _excess(solid: Solid, entry: Entry) -> Array:
    excess: Array = solid.size - nearest_size(solid, entry)
    return excess
