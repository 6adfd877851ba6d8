"""A z-buffer rasteriser. It needs no GL, and no clipping: edges are planes through the eye."""

import math

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.mesh import Faces
from caprig.robot.geometry.transforms import Array
from caprig.robot.kernels import inlined, kernel

_NEAR = 1e-3
_LONG_SPAN = 24
_OVERLAP = 1e-7
"""In pixels, so that rounding leaves no crack between two faces."""


@kernel
def project(vertices: Array, T_camera_mesh: Array, optics: Array, projected: Array) -> None:
    """Fills `projected` (n, 5) with column and row times depth, depth, column and row.

    `optics` holds fx, fy, cx and cy.
    """
    T = T_camera_mesh
    for index in range(len(vertices)):
        a, b, c = vertices[index, 0], vertices[index, 1], vertices[index, 2]
        z = T[2, 0] * a + T[2, 1] * b + T[2, 2] * c + T[2, 3]
        x = (T[0, 0] * a + T[0, 1] * b + T[0, 2] * c + T[0, 3]) * optics[0] + z * optics[2]
        y = (T[1, 0] * a + T[1, 1] * b + T[1, 2] * c + T[1, 3]) * optics[1] + z * optics[3]
        scale = 1 / max(z, _NEAR)
        projected[index, 0], projected[index, 1], projected[index, 2] = x, y, z
        projected[index, 3], projected[index, 4] = x * scale, y * scale


@inlined
def _edge(projected: Array, a: int, b: int) -> tuple[float, float, float]:
    p = projected
    return (
        p[a, 1] * p[b, 2] - p[a, 2] * p[b, 1],
        p[a, 2] * p[b, 0] - p[a, 0] * p[b, 2],
        p[a, 0] * p[b, 1] - p[a, 1] * p[b, 0],
    )


@inlined
def _narrowed(low: float, high: float, slope: float, offset: float) -> tuple[float, float]:
    """The columns among these at which slope * column + offset is not negative."""
    if slope > 0:
        return max(low, -offset / slope - _OVERLAP), high
    if slope < 0:
        return low, min(high, -offset / slope + _OVERLAP)
    return low, high if offset >= 0 else -1.0


@inlined
def _fill(
    nearness: NDArray[np.float32], shown: NDArray[np.int32], start: float, step: float, face: int
) -> None:
    """Without a branch, so that it runs on vectors."""
    first, slope, own = np.float32(start), np.float32(step), np.int32(face)
    for index in range(len(nearness)):
        value, before = first + slope * np.float32(np.int32(index)), nearness[index]
        shown[index] = own if value > before else shown[index]
        nearness[index] = value if value > before else before


@kernel
def rasterise(
    projected: Array,
    faces: Faces,
    first_face: int,
    end_face: int,
    is_closed: bool,
    nearness: NDArray[np.float32],
    shown: NDArray[np.int32],
) -> tuple[int, int, int, int]:
    """Draws these faces where they are nearer than what is there. Of a closed shape only fronts can show.

    `nearness` is one over depth, and 0 for nothing. `shown` gets the face's index. Returns the first and the
    end row, and the same of columns, outside which nothing has changed.
    """
    height, width = nearness.shape
    p, box = projected, (height, 0, width, 0)
    for face in range(first_face, end_face):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        left, right, top, bottom = 0.0, width - 1.0, 0.0, height - 1.0
        if min(p[a, 2], p[b, 2], p[c, 2]) > _NEAR:
            top = max(top, np.ceil(min(p[a, 4], p[b, 4], p[c, 4])))
            bottom = min(bottom, max(p[a, 4], p[b, 4], p[c, 4]))
            left = max(left, np.ceil(min(p[a, 3], p[b, 3], p[c, 3])))
            right = min(right, max(p[a, 3], p[b, 3], p[c, 3]))
            if top > bottom or left > right:
                continue
        elif max(p[a, 2], p[b, 2], p[c, 2]) <= _NEAR:
            continue
        e, f, g = _edge(p, b, c), _edge(p, c, a), _edge(p, a, b)
        volume = e[0] * p[a, 0] + e[1] * p[a, 1] + e[2] * p[a, 2]
        if volume == 0 or (volume > 0 and is_closed):
            continue
        rows = min(box[0], int(top)), max(box[1], int(bottom) + 1)
        box = rows[0], rows[1], min(box[2], int(left)), max(box[3], int(right) + 1)
        s = 1 / volume
        across = (e[0] + f[0] + g[0]) * s
        for row in range(int(top), int(bottom) + 1):
            e_row, f_row, g_row = (e[1] * row + e[2]) * s, (f[1] * row + f[2]) * s, (g[1] * row + g[2]) * s
            low, high = _narrowed(left, right, e[0] * s, e_row)
            low, high = _narrowed(low, high, f[0] * s, f_row)
            low, high = _narrowed(low, high, g[0] * s, g_row)
            if low > high:
                continue
            first, end = math.ceil(low), math.floor(high) + 1
            start = e_row + f_row + g_row + across * first
            if end - first > _LONG_SPAN:
                _fill(nearness[row, first:end], shown[row, first:end], start, across, face)
                continue
            for column in range(first, end):
                value = np.float32(start + across * (column - first))
                if value > nearness[row, column]:
                    nearness[row, column], shown[row, column] = value, face
    return box


@inlined
def corner_of(pixel: int, width: int, shrink: int) -> tuple[int, int]:
    """The first row and column that a pixel covers, of an image that is `width` across once it is shrunk."""
    row = int((pixel + 0.5) / width)
    return row * shrink, (pixel - row * width) * shrink


@inlined
def corner_weights(
    projected: Array, a: int, b: int, c: int, column: float, row: float
) -> tuple[float, float, float]:
    """The share of each corner of a face in the point of it that a pixel shows."""
    e, f, g = _edge(projected, b, c), _edge(projected, c, a), _edge(projected, a, b)
    u, v = e[0] * column + e[1] * row + e[2], f[0] * column + f[1] * row + f[2]
    w = g[0] * column + g[1] * row + g[2]
    scale = 1 / (u + v + w)
    return u * scale, v * scale, w * scale
