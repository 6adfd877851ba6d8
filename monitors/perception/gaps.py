"""How far points and sight lines are from a shape, with derivatives. All in the shape's own frame."""

from typing import NamedTuple

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.objects.containers import BOWL_FLARE, WALL
from caprig.robot.objects.parts import Shape

_AXES = np.eye(3)
_FAR = 1.0


class Gaps(NamedTuple):
    """One row per observation."""

    distance: Array
    """(n,), positive outside the shape."""
    normal: Array
    """(n, 3), the direction in which the distance grows."""
    growth: Array
    """(n, 3), how far the surface advances per unit of each half extent."""


def surface_gaps(shape: Shape, half: Array, points: Array, eye: Array) -> Gaps:
    """Distances from points to the part of the surface that faces `eye`."""
    if shape == "sphere":
        normal = _facing(points, eye)
        return Gaps(_dot(normal, points) - half[0], normal, np.broadcast_to(_AXES[0], points.shape))
    if shape == "cylinder":
        return _cylinder_gaps(half, points, eye)
    if shape == "bowl":
        return _bowl_gaps(half, points, eye)
    if shape == "tray":
        return _tray_gaps(half, points, eye)
    return _box_gaps(half, points, eye)


def outline_gaps(shape: Shape, half: Array, points: Array, eye: Array) -> tuple[Gaps, Array]:
    """By how much the sight lines through points miss the shape's hull, and where they come closest."""
    sight = _unit(points - eye)
    if shape == "sphere":
        closest = points - sight * _dot(points, sight)[:, None]
        normal = _unit(closest)
        return Gaps(_dot(normal, closest) - half[0], normal, np.broadcast_to(_AXES[0], points.shape)), closest
    # A line that grazes an edge lies in a plane with it. Each shape has three kinds of edge to try.
    is_round = shape in ("cylinder", "bowl")
    edges = np.zeros((3, *points.shape))
    if is_round:
        edges[2, :, 2] = 1.0
        climb = np.where(np.abs(sight[:, 2]) < 1e-6, 1e-6, sight[:, 2])
        for cap, height in enumerate((half[2], -half[2])):
            crossing = points + sight * ((height - points[:, 2]) / climb)[:, None]
            edges[cap, :, 0], edges[cap, :, 1] = -crossing[:, 1], crossing[:, 0]
    else:
        edges += _AXES[:, None]
    normals = _unit(cross(edges, sight))
    growths = np.abs(normals)
    if is_round:
        growths[..., 0] = np.hypot(normals[..., 0], normals[..., 1])
        growths[..., 1] = 0.0
    offsets = _dot(normals, points)
    misses = np.abs(offsets) - growths @ half
    pick = misses.argmax(axis=0), np.arange(len(points))
    return Gaps(misses[pick], normals[pick] * np.sign(offsets[pick])[:, None], growths[pick]), points


def cross(a: Array, b: Array) -> Array:
    """Like `np.cross`, which is several times slower on small arrays."""
    product: Array = a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]
    return product


_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def _box_gaps(half: Array, points: Array, eye: Array) -> Gaps:
    side = np.copysign(1.0, eye)
    along = points * side
    front, back = along - half, -along - half
    # A face that the camera cannot see holds no points; it only has to keep them in.
    front = np.where((front > 0) | (np.abs(eye) > half) | (np.abs(eye) <= half).all(), front, -_FAR)
    faces = np.concatenate([front, np.where(back > 0, back, -_FAR)], axis=1)
    nearest = faces.argmax(axis=1)
    normal = np.concatenate([_AXES * side, _AXES * -side])[nearest]
    return Gaps(faces[np.arange(len(points)), nearest], normal, np.abs(normal))


def _cylinder_gaps(half: Array, points: Array, eye: Array) -> Gaps:
    flat = np.array([1.0, 1.0, 0.0])
    sees_side = eye[0] ** 2 + eye[1] ** 2 > half[0] ** 2
    radial = _unit(points * flat)
    beyond = _dot(radial, points) - half[0]
    facing = np.where((beyond > 0)[:, None], radial, _facing(points * flat, eye * flat))
    side = np.where(sees_side | (beyond > 0), _dot(facing, points) - half[0], -_FAR)
    up = np.copysign(1.0, eye[2])
    near_cap, far_cap = points[:, 2] * up - half[2], -points[:, 2] * up - half[2]
    cap = np.where(far_cap > 0, far_cap, near_cap)
    on_cap = (cap > side) & ((cap > 0) | (abs(eye[2]) > half[2]))
    cap_normal = np.where(far_cap > 0, -up, up)[:, None] * _AXES[2]
    return Gaps(np.where(on_cap, cap, side), np.where(on_cap[:, None], cap_normal, facing), _AXES[2 * on_cap])


def _bowl_gaps(half: Array, points: Array, eye: Array) -> Gaps:
    radial = _unit(points * (1.0, 1.0, 0.0))
    scale = (1 + BOWL_FLARE**2) ** -0.5
    outward = (radial - BOWL_FLARE * _AXES[2]) * scale
    beyond = _dot(outward, points) - (half[0] - WALL / 2 - BOWL_FLARE * half[2]) * scale
    growth = np.broadcast_to(np.array([scale, 0.0, -BOWL_FLARE * scale]), points.shape)
    return _container_gaps(half, points, eye, Gaps(beyond, outward, growth))


def _tray_gaps(half: Array, points: Array, eye: Array) -> Gaps:
    beyond = np.abs(points[:, :2]) - half[:2] + WALL / 2
    axis = _AXES[beyond.argmax(axis=1)]
    return _container_gaps(half, points, eye, Gaps(beyond.max(axis=1), axis * np.sign(points), axis))


def _container_gaps(half: Array, points: Array, eye: Array, wall: Gaps) -> Gaps:
    """The nearest of wall, rim and floor, given the gaps to the middle of the wall."""
    side = np.copysign(1.0, _dot(wall.normal, eye - points))
    across = wall.distance * side - WALL / 2
    above_rim, above_floor = points[:, 2] - half[2], points[:, 2] + half[2] - WALL
    on_rim = (above_rim > across) & (above_rim > np.abs(wall.distance) - WALL)
    distance = np.where(on_rim, above_rim, across)
    on_floor = (wall.distance < -WALL / 2) & (np.abs(above_floor) < np.abs(distance))
    level = (on_rim | on_floor)[:, None]
    return Gaps(
        np.where(on_floor, above_floor, distance),
        np.where(level, _AXES[2], wall.normal * side[:, None]),
        np.where(level, np.where(on_floor, -1.0, 1.0)[:, None] * _AXES[2], wall.growth * side[:, None]),
    )


def _facing(points: Array, eye: Array) -> Array:
    """Directions from the origin to points, those on the far side mirrored to the near side."""
    towards = _unit(eye)
    return _unit(points - 2 * np.minimum(points @ towards, 0.0)[:, None] * towards)


def _dot(a: Array, b: Array) -> Array:
    product: Array = np.einsum("...i,...i->...", a, b)
    return product


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / np.sqrt(_dot(vectors, vectors) + 1e-18)[..., None]
    return unit
