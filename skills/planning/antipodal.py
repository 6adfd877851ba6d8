"""Where two flat pads can close on an object's model: pairs of opposite points, and what the pads meet."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from caprig.robot.geometry.transforms import Array, Vec3, cross
from caprig.robot.kernels import kernel
from caprig.robot.model.profile import Gripper
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.shapes import SHAPES
from caprig.skills.planning.hand_model import MARGIN
from caprig.skills.planning.ranking import labels

_MOST_POINTS, _MOST_SEEDS, _FINEST = 5000, 800, 0.003
_OPPOSITE = math.cos(math.radians(35))
_STEPS_ALONG, _LEAST_STEP, _AXIS_STEP = 16, 0.005, 0.2
"""Pinches are kept this far apart, in position and in direction."""
_BIN = 0.002


class Pinches(NamedTuple):
    """In the model's frame."""

    centres: Array
    """(n, 3): midway between the two points."""
    axes: Array
    """(n, 3): the direction of closing."""
    widths: Array


class PadContacts(NamedTuple):
    """What fingers would close on at each of n poses. Where that is nothing, the width is not a number."""

    centres: Array
    """(n, 3): midway between the two patches of contact, in the tool frame."""
    offsets: Array
    """Of the middle of what they close on, along the tool's y."""
    widths: Array
    slants: Array
    """The angle between the pads and the surface, or the line between the patches, whichever is worst."""
    depths: Array
    """How far up from the fingertips the contact goes."""
    areas: Array
    """The mean of the two patches'."""


def pinches(model: ObjectModel, gripper: Gripper, step: float | None = None) -> Pinches:
    """They lie on a grid through its centre of mass, so that the one that holds it best is among them."""
    return _pinches(_shared(model), gripper, step)


@lru_cache(maxsize=64)
def _pinches(model: ObjectModel, gripper: Gripper, step: float | None) -> Pinches:
    points, normals, spacing = _samples(model)
    widest = gripper.max_width - 2 * MARGIN
    stride = 1 if step else math.ceil(len(points) / _MOST_SEEDS)
    pairs = _opposites(points, normals, stride, 1.2 * spacing, widest)
    first, second = pairs.astype(int).T
    axes = normals[first] - normals[second]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    widths = np.einsum("ij,ij->i", points[first] - points[second], axes)
    offsets = points[first] - axes * widths[:, None] / 2 - model.centre_of_mass
    axes *= np.sign(axes @ (0.9, 0.37, 0.21))[:, None]
    across = cross(axes, np.eye(3)[np.abs(axes.round(2)).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    step = step or max(max(model.size) / _STEPS_ALONG, _LEAST_STEP)
    for side in (across, cross(axes, across)):
        along = np.einsum("ij,ij->i", offsets, side)
        offsets += side * (np.rint(along / step) * step - along)[:, None]
    kept = np.unique(labels(np.column_stack([offsets / step, axes / _AXIS_STEP])), return_index=True)[1]
    return Pinches(offsets[kept] + model.centre_of_mass, axes[kept], widths[kept])


def pad_contacts(
    model: ObjectModel, gripper: Gripper, T_model_tool: Array, widths: Array, give: float
) -> PadContacts:
    """For poses (n, 4, 4) at which about those `widths` (n,) of it lie between the fingers.

    A pad touches all that is within `give` of the point that stands out most.
    """
    points, normals, spacing = _samples(_shared(model))
    pad = gripper.finger[0] / 2, -gripper.throat, gripper.tip
    room = gripper.finger[1] + 2 * MARGIN
    found = _contacts(
        points, normals, np.ascontiguousarray(T_model_tool), widths, pad, room, gripper.max_width, give
    )
    found[:, 7] *= spacing**2
    return PadContacts(found[:, :3], *found[:, 3:].T)


def _shared(model: ObjectModel) -> ObjectModel:
    """One instance for all that their shape and size alone describe, so that they are sampled once."""
    return _of_size(model.shape, model.size) if model.shape in SHAPES and model.is_symmetric else model


@lru_cache(maxsize=64)
def _of_size(shape: str, size: Vec3) -> ObjectModel:
    return SHAPES[shape](size)


@lru_cache(maxsize=64)
def _samples(model: ObjectModel) -> tuple[Array, Array, float]:
    """Closer together than its `surface`, so that several lie under a pad."""
    area = float(np.linalg.norm(model.mesh.area_normals, axis=1).sum())
    spacing = min(max(math.sqrt(area / _MOST_POINTS), _FINEST), max(model.size) / 10)
    points, normals, _ = model.mesh.sample(spacing)
    return np.ascontiguousarray(points, float), np.ascontiguousarray(normals, float), spacing


@kernel
def _opposites(points: Array, normals: Array, stride: int, near: float, widest: float) -> Array:
    """(n, 2) indices: a point with the first, and with the last, that faces away behind it."""
    pairs, count = np.empty((2 * len(points), 2)), 0
    for seed in range(0, len(points), stride):
        nx, ny, nz = normals[seed, 0], normals[seed, 1], normals[seed, 2]
        first, last, least, most = -1, -1, widest, 0.0
        for other in range(len(points)):
            if nx * normals[other, 0] + ny * normals[other, 1] + nz * normals[other, 2] > -_OPPOSITE:
                continue
            x, y = points[seed, 0] - points[other, 0], points[seed, 1] - points[other, 1]
            z = points[seed, 2] - points[other, 2]
            depth = x * nx + y * ny + z * nz
            if 0 < depth < widest and x * x + y * y + z * z - depth * depth < near * near:
                if depth < least:
                    first, least = other, depth
                if depth > most:
                    last, most = other, depth
        for other in (first, last if most > least + near else -1):
            if other >= 0:
                pairs[count, 0], pairs[count, 1] = seed, other
                count += 1
    return pairs[:count]


@kernel
def _contacts(
    points: Array,
    normals: Array,
    poses: Array,
    widths: Array,
    pad: tuple[float, float, float],
    room: float,
    opening: float,
    give: float,
) -> Array:
    """(n, 8), as in `PadContacts` but with areas in points. The fingers go round gaps under `room`."""
    found, half_width, root, tip = np.full((len(poses), 8), np.nan), pad[0], pad[1], pad[2]
    local, facing, sums = np.empty((len(points), 3)), np.empty((len(points), 3)), np.empty((2, 8))
    middle = int(opening / _BIN) + 1
    filled = np.empty(2 * middle + 1, np.bool_)
    for index in range(len(poses)):
        T, count = poses[index], 0
        filled[:] = False
        for p in range(len(points)):
            x, y, z = points[p, 0] - T[0, 3], points[p, 1] - T[1, 3], points[p, 2] - T[2, 3]
            if abs(x * T[0, 0] + y * T[1, 0] + z * T[2, 0]) > half_width:
                continue
            for k in range(3):
                local[count, k] = x * T[0, k] + y * T[1, k] + z * T[2, k]
                facing[count, k] = normals[p, 0] * T[0, k] + normals[p, 1] * T[1, k] + normals[p, 2] * T[2, k]
            if root < local[count, 2] < tip and abs(local[count, 1]) < opening:
                filled[middle + round(local[count, 1] / _BIN)] = True
                count += 1
        ends = np.zeros(2)
        for side in range(2):
            sign, edge = 2 * side - 1, int(widths[index] / 2 / _BIN)
            for step in range(edge, middle + 1):
                if (step - edge) * _BIN < room and filled[middle + sign * step]:
                    edge = step
            ends[side], sums[side] = -math.inf, 0.0
            for p in range(count):
                if sign * local[p, 1] < (edge + 0.5) * _BIN:
                    ends[side] = max(ends[side], sign * local[p, 1])
            for p in range(count):
                if 0 <= ends[side] - sign * local[p, 1] < give and sign * facing[p, 1] > 0.5:
                    for k in range(3):
                        sums[side, k] += local[p, k]
                        sums[side, 3 + k] += facing[p, k]
                    sums[side, 6] += 1
                    sums[side, 7] = max(sums[side, 7], tip - local[p, 2])
        width = ends[0] + ends[1]
        if min(sums[0, 6], sums[1, 6]) == 0 or width <= 0:
            continue
        slant = 0.0
        for side in range(2):
            slant = max(slant, math.atan2(math.hypot(sums[side, 3], sums[side, 5]), abs(sums[side, 4])))
            for k in range(3):
                sums[side, k] /= sums[side, 6]
        # The patches have some breadth, so only an offset beyond half a pad turns the object.
        apart = math.hypot(sums[0, 0] - sums[1, 0], sums[0, 2] - sums[1, 2]) - half_width
        for k in range(3):
            found[index, k] = (sums[0, k] + sums[1, k]) / 2
        found[index, 3], found[index, 4] = (ends[1] - ends[0]) / 2, width
        found[index, 5], found[index, 6] = max(slant, math.atan2(apart, width)), min(sums[0, 7], sums[1, 7])
        found[index, 7] = (sums[0, 6] + sums[1, 6]) / 2
    return found
