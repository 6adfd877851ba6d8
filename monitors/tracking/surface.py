"""Points spread over a solid's surface, for comparing it with a frame or with another solid."""

import math
from functools import lru_cache

import numpy as np

from caprig.robot.geometry.transforms import Array, Vec3, apply
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.parts import Shape
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

INSET = 0.003
"""Points keep this far from edges, where a pixel may see past the solid."""


def surface_points(solid: Solid, inset: float = INSET) -> tuple[Array, Array]:
    """Points (n, 3) and their outward normals, in the base frame."""
    points, normals = local_surface(solid.shape, solid.size, inset)
    return apply(solid.T_base_solid, points), normals @ solid.rotation.T


@lru_cache(maxsize=512)
def local_surface(shape: Shape, size: Vec3, inset: float = INSET) -> tuple[Array, Array]:
    half = np.array(size) / 2
    if shape == "sphere":
        heights, angles = np.linspace(-0.99, 0.99, 120), np.arange(120) * math.pi * (3 - 5**0.5)
        normals = np.column_stack([_around(angles)[:, :2] * np.sqrt(1 - heights**2)[:, None], heights])
        return normals * half[0], normals
    if shape == "cylinder":
        faces = [_wall(half[0], height, 1) for height in _steps(half[2], inset, 5)]
        faces += [_disc(half[0] - inset, side * half[2], side) for side in (-1, 1)]
    elif shape == "bowl":
        bowl = Solid(SHAPES[shape](size), np.eye(4))
        faces = [_disc(float(bowl.inner_half(0.0)[0]) - inset, WALL - half[2], 1)]
        for height in _steps(half[2] - WALL / 2, inset, 3) + WALL / 2:
            inner = float(bowl.inner_half(height + half[2])[0])
            faces += [_wall(inner, height, -1), _wall(inner + WALL, height, 1)]
    elif shape in ("tray", "drawer"):
        faces = [_face(half, axis, side, inset) for axis in (0, 1) for side in (-1, 1)]
        hollow = half - (WALL, WALL, WALL / 2)
        inner_faces = [
            _face(hollow, axis, side, inset) for axis, side in ((0, -1), (0, 1), (1, -1), (1, 1), (2, -1))
        ]
        faces += [(points + np.array([0, 0, WALL / 2]), -normals) for points, normals in inner_faces]
    else:
        faces = [_face(half, axis, side, inset) for axis in range(3) for side in (-1, 1)]
    return np.concatenate([face[0] for face in faces]), np.concatenate([face[1] for face in faces])


def _steps(half: float, inset: float, count: int) -> Array:
    return np.linspace(-1.0, 1.0, count) * max(half - inset, half / 2)


def _around(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])


def _wall(radius: float, height: float, side: int) -> tuple[Array, Array]:
    outward = _around(np.arange(20) * math.pi / 10)
    return outward * radius + (0, 0, height), outward * side


def _disc(radius: float, height: float, side: int) -> tuple[Array, Array]:
    points = np.concatenate([_wall(radius, height, 1)[0], _wall(radius / 2, height, 1)[0][::3]])
    return points, np.tile((0.0, 0.0, side), (len(points), 1))


def _face(half: Array, axis: int, side: int, inset: float) -> tuple[Array, Array]:
    steps = [np.array([side * half[k]]) if k == axis else _steps(half[k], inset, 5) for k in range(3)]
    points = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 3)
    return points, np.tile(np.eye(3)[axis] * side, (len(points), 1))
