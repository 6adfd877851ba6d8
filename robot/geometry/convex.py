"""Distances between convex bodies by GJK. A body is any points (n, 3), and stands for their hull.

Many obstacles are passed as one array of `points`, the index in it at which each `starts`, with the total
last, and their bounding `boxes` (obstacles, 2, 3).
"""

import math

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.transforms import Array, Vec3
from caprig.robot.kernels import inlined, kernel

Indices = NDArray[np.int64]

_PRECISION = 5e-5
_MOST_STEPS = 32
_ORIGIN = (0.0, 0.0, 0.0)


@kernel
def gaps(body: Array, poses: Array, points: Array, starts: Indices, boxes: Array, limit: float) -> Array:
    """For each pose (n, 4, 4), the distance to the nearest obstacle: 0 if they overlap, `limit` at most."""
    found, simplex = np.full(len(poses), limit), np.empty((4, 3))
    posed, box = np.empty(body.shape), np.empty((2, 3))
    for index in range(len(poses)):
        _pose(body, poses[index], posed, box)
        for part in range(len(boxes)):
            if _may_meet(box, _ORIGIN, boxes[part], found[index]):
                between = _between(posed, _ORIGIN, points[starts[part] : starts[part + 1]], simplex)
                found[index] = min(found[index], math.sqrt(_dot(between, between)))
    return found


@kernel
def casts(
    body: Array,
    poses: Array,
    shifts: Array,
    points: Array,
    starts: Indices,
    boxes: Array,
    margin: float,
    leaving: bool,
) -> tuple[Array, Indices]:
    """The share of its shift (n, 3) that the body makes from each pose before it is within `margin` of an
    obstacle, and that obstacle's index or -1. One that is `leaving` may part from what it starts too near.
    """
    shares, struck = np.ones(len(poses)), np.full(len(poses), -1, np.int64)
    posed, box, simplex = np.empty(body.shape), np.empty((2, 3)), np.empty((4, 3))
    for index in range(len(poses)):
        _pose(body, poses[index], posed, box)
        shift = _row(shifts, index)
        for part in range(len(boxes)):
            if not _may_meet(box, _along(_ORIGIN, shift, shares[index]), boxes[part], margin):
                continue
            share = 0.0
            for _ in range(_MOST_STEPS):
                moved = _along(_ORIGIN, shift, share)
                between = _between(posed, moved, points[starts[part] : starts[part + 1]], simplex)
                distance = math.sqrt(_dot(between, between))
                closing = -_dot(between, shift) / distance if distance > 0 else 0.0
                is_near = distance <= margin + _PRECISION
                if closing <= _PRECISION and (not is_near or (leaving and share == 0)):
                    break
                if is_near:
                    shares[index], struck[index] = share, part
                    break
                # The distance is convex along the way, so this step never overshoots.
                share += (distance - margin) / closing
                if share >= shares[index]:
                    break
    return shares, struck


@inlined
def _pose(body: Array, T: Array, posed: Array, box: Array) -> None:
    for axis in range(3):
        box[0, axis], box[1, axis] = math.inf, -math.inf
        for index in range(len(body)):
            value = _dot(_row(T, axis), _row(body, index)) + T[axis, 3]
            posed[index, axis] = value
            box[0, axis], box[1, axis] = min(box[0, axis], value), max(box[1, axis], value)


@inlined
def _may_meet(box: Array, shift: Vec3, other: Array, margin: float) -> bool:
    for axis in range(3):
        if box[0, axis] + min(shift[axis], 0.0) - margin > other[1, axis]:
            return False
        if box[1, axis] + max(shift[axis], 0.0) + margin < other[0, axis]:
            return False
    return True


@inlined
def _between(body: Array, shift: Vec3, other: Array, simplex: Array) -> Vec3:
    """The shortest vector from `other` to the shifted body."""
    nearest, count = _along(_along(shift, _row(body, 0), 1.0), _row(other, 0), -1.0), 0
    for _ in range(_MOST_STEPS):
        square = _dot(nearest, nearest)
        if square < _PRECISION**2:
            return _ORIGIN
        corner = _along(shift, _extreme(body, nearest, -1.0), 1.0)
        corner = _along(corner, _extreme(other, nearest, 1.0), -1.0)
        if square - _dot(nearest, corner) < 0.01 * _PRECISION * math.sqrt(square):
            break
        nearest, count = _grown(simplex, count, corner)
    return nearest


@inlined
def _grown(simplex: Array, count: int, new: Vec3) -> tuple[Vec3, int]:
    """The point nearest to the origin once the simplex has a new corner. Only the corners it needs stay."""
    nearest, first, second = new, -1, -1
    for i in range(count):
        u = _along(_row(simplex, i), new, -1.0)
        uu, un = _dot(u, u), -_dot(u, new)
        point = _along(new, u, min(un / uu, 1.0)) if un > 0 else new
        if _dot(point, point) < _dot(nearest, nearest):
            nearest, first, second = point, i, -1
        for j in range(i):
            v = _along(_row(simplex, j), new, -1.0)
            uv, vv, vn = _dot(u, v), _dot(v, v), -_dot(v, new)
            area = uu * vv - uv * uv
            s, t = (un * vv - vn * uv) / area, (vn * uu - un * uv) / area
            if area > 1e-12 * uu * vv and s >= 0 and t >= 0 and s + t <= 1:
                point = _along(_along(new, u, s), v, t)
                if _dot(point, point) < _dot(nearest, nearest):
                    nearest, first, second = point, i, j
    if count == 3 and _surrounds_origin(_row(simplex, 0), _row(simplex, 1), _row(simplex, 2), new):
        return _ORIGIN, 0
    count = 0
    for kept in (second, first):
        if kept >= 0:
            for axis in range(3):
                simplex[count, axis] = simplex[kept, axis]
            count += 1
    simplex[count, 0], simplex[count, 1], simplex[count, 2] = new
    return nearest, count + 1


@inlined
def _surrounds_origin(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> bool:
    volumes = (_volume(b, c, d), -_volume(a, c, d), _volume(a, b, d), -_volume(a, b, c))
    return min(volumes) > 0 or max(volumes) < 0


@inlined
def _extreme(points: Array, direction: Vec3, sign: float) -> Vec3:
    best, farthest = 0, -math.inf
    for index in range(len(points)):
        reach = sign * _dot(_row(points, index), direction)
        if reach > farthest:
            best, farthest = index, reach
    return _row(points, best)


@inlined
def _volume(a: Vec3, b: Vec3, c: Vec3) -> float:
    return _dot(a, (b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]))


@inlined
def _row(rows: Array, index: int) -> Vec3:
    return rows[index, 0], rows[index, 1], rows[index, 2]


@inlined
def _along(start: Vec3, step: Vec3, share: float) -> Vec3:
    return start[0] + share * step[0], start[1] + share * step[1], start[2] + share * step[2]


@inlined
def _dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
