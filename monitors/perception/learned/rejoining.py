"""Joining segments that geometry shows to be one object, whatever their colours."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from caprig.monitors.perception.colors import tones
from caprig.monitors.perception.learned.view import View
from caprig.monitors.perception.regions import grown, heading_of, hull_of, shrunk
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array, Mask, cross

_CONTACT, _WIDEST_CUP = 0.032, 0.14
_SAME_TONE = 22.0
_LEVEL = 0.018
"""Tops that differ by less are at one height."""
_MOST_GROUPS, _MOST_POINTS, _FEWEST_POINTS = 60, 400, 12
_EDGE = 0.006
"""How far depth is smeared at an edge, as an angle."""
_RIM_BAND, _NARROWEST_RIM = 0.01, 0.025
_LEAST_CURVE = 0.002
_THICKEST_HANDLE = 0.02
_PLANE_TRIALS = 60
_PARALLEL = math.cos(math.radians(10))
_WIDEST_OCCLUDER = 0.16
_IN_FRONT = 0.012


class _Plane(NamedTuple):
    normal: Array
    points: Array


@dataclass(frozen=True, eq=False)
class _Group:
    view: View
    pixels: Pixels

    @cached_property
    def edge(self) -> int:
        return max(round(_EDGE * self.view.frame.intrinsics.fx / 2), 1)

    @cached_property
    def mask(self) -> Mask:
        return self.view.mask(self.pixels)

    @cached_property
    def around(self) -> Mask:
        return grown(self.mask, self.edge + 1)

    @cached_property
    def points(self) -> Array:
        """Without its edge, unless it is all edge."""
        read = self.pixels[self.view.depth.take(self.pixels) > 0]
        core = read[shrunk(self.mask, self.edge).take(read)]
        read = core if 4 * len(core) > len(read) else read
        return self.view.points_at(read[:: len(read) // _MOST_POINTS + 1]).astype(float)

    @cached_property
    def tolerance(self) -> float:
        """How far noise takes its points from their surface."""
        return 0.003 + 1.5 * self.view.noise_at_1m * math.dist(self.points.mean(axis=0), self.view.eye) ** 2

    @cached_property
    def heights(self) -> Array:
        """Lowest and highest, without strays."""
        return np.percentile(self.points[:, 2], [2, 98])

    @cached_property
    def tone(self) -> Array:
        return np.asarray(np.median(tones(self.view.colors_at(self.pixels)[None])[0], axis=0))

    @cached_property
    def face(self) -> _Plane | None:
        """Its largest flat face, if that is much of it."""
        points = self.points
        a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, _PLANE_TRIALS))]
        normals = cross(b - a, c - a)
        lengths = np.linalg.norm(normals, axis=1)
        near = np.abs(points @ normals.T - (normals * a).sum(axis=1)) < 0.7 * self.tolerance * lengths
        own = points[near[:, near.sum(axis=0).argmax()]]
        return _Plane(_axes(own)[:, 0], own) if len(own) > max(0.4 * len(points), _FEWEST_POINTS) else None

    @cached_property
    def bulge(self) -> float:
        """How much nearer its middle is than a plane through all of it."""
        points = self.points - self.points.mean(axis=0)
        normal = _axes(points)[:, 0]
        normal *= np.sign(normal @ (self.view.eye - self.points[0]))
        spans = np.linalg.norm(points, axis=1)
        return float((points @ normal)[spans <= np.percentile(spans, 25)].mean())

    def gap_to(self, other: "_Group") -> float:
        a, b = self.points, other.points
        squares = (a**2).sum(axis=1)[:, None] - 2 * a @ b.T + (b**2).sum(axis=1)
        return math.sqrt(max(squares.min(), 0.0))


def rejoined(view: View, segments: list[Pixels]) -> list[Pixels]:
    """The segments come largest first."""
    groups = [_Group(view, pixels) for pixels in segments[:_MOST_GROUPS]]
    apart: set[tuple[_Group, _Group]] = set()
    while pair := next((p for p in combinations(groups, 2) if p not in apart and _are_one(*p, apart)), None):
        joined = _Group(view, np.concatenate([group.pixels for group in pair]))
        groups = sorted([joined, *(g for g in groups if g not in pair)], key=lambda g: -len(g.pixels))
    return [*(group.pixels for group in groups), *segments[_MOST_GROUPS:]]


def _are_one(large: _Group, small: _Group, apart: set[tuple[_Group, _Group]]) -> bool:
    apart.add((large, small))
    if min(len(large.points), len(small.points)) < _FEWEST_POINTS:
        return False
    if large.around.take(small.pixels).any():
        is_lined = _lines(small, large) or _lines(large, small)
        if is_lined or any(
            rule(large, small)
            for rule in (_are_walls_of_a_cup, _share_a_rim, _are_one_surface, _has_as_a_handle)
        ):
            return True
    return _share_a_face(large, small)


def _are_walls_of_a_cup(cup: _Group, part: _Group) -> bool:
    """A cup's outside and its inside or handle, which the light may tint differently."""
    is_airborne = np.percentile(part.points[:, 2], 20) > part.heights[1] / 3
    is_level = abs(cup.heights[1] - part.heights[1]) < _LEVEL
    is_afloat = max(cup.heights[0], part.heights[0]) > _LEVEL
    is_alike = np.linalg.norm(cup.tone - part.tone) < _SAME_TONE or part.bulge < -_LEAST_CURVE
    is_small = np.ptp(np.vstack([cup.points, part.points])[:, :2], axis=0).max() < _WIDEST_CUP
    return bool(
        is_airborne and is_level and is_afloat and is_alike and is_small and cup.gap_to(part) < _CONTACT
    )


def _has_as_a_handle(large: _Group, small: _Group) -> bool:
    if 3 * len(small.pixels) > len(large.pixels) or np.linalg.norm(large.tone - small.tone) > _SAME_TONE:
        return False
    pitch = math.dist(small.points[0], small.view.eye) / small.view.frame.intrinsics.fx
    is_thin = not shrunk(small.mask, math.ceil(_THICKEST_HANDLE / 2 / pitch)).any()
    is_short = np.ptp(small.points, axis=0).max() < np.ptp(large.points, axis=0).max()
    return bool(is_thin and is_short and large.gap_to(small) < _CONTACT / 2)


def _are_one_surface(large: _Group, small: _Group) -> bool:
    """They have one colour, and the surface neither steps nor folds inwards where they meet."""
    if np.linalg.norm(large.tone - small.tone) > _SAME_TONE:
        return False
    depth, span = large.view.depth, 3 * large.edge
    dents, steps = [], []
    for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
        rows, columns = np.nonzero(large.mask & np.roll(small.mask, (-down, -right), axis=(0, 1)))
        a, b, c, d = (
            depth[(rows + k * down) % len(depth), (columns + k * right) % depth.shape[1]]
            for k in (-2 * span, -span // 2, 1 + span // 2, 1 + 2 * span)
        )
        is_read = np.min([a, b, c, d], axis=0) > 0
        dents.append(((b + c - a - d) / 2)[is_read])
        steps.append(np.abs(c - b - (d - c + b - a) / 3)[is_read])
    dent, step = np.concatenate(dents), np.concatenate(steps)
    is_long = len(dent) > math.sqrt(len(small.pixels)) / 2
    return bool(
        is_long
        and np.percentile(dent, 70) < large.tolerance / 4
        and np.percentile(step, 70) < large.tolerance / 2
    )


def _share_a_rim(first: _Group, second: _Group) -> bool:
    """Their tops lie on one level circle, which has nothing in its middle."""
    if abs(first.heights[1] - second.heights[1]) > _LEVEL:
        return False
    tops = [group.points[group.points[:, 2] > group.heights[1] - _RIM_BAND, :2] for group in (first, second)]
    rim = np.vstack(tops)
    near = np.ones(len(rim), bool)
    for _ in range(3):
        terms = np.column_stack([2 * rim[near], np.ones(np.count_nonzero(near))])
        centre = np.linalg.lstsq(terms, (rim[near] ** 2).sum(axis=1))[0][:2]
        radii = np.hypot(*(rim - centre).T)
        radius = float(np.median(radii))
        near = np.abs(radii - radius) <= np.percentile(np.abs(radii - radius), 85)
    sectors = np.unique(np.floor(np.arctan2(*(rim[near] - centre).T) / (math.pi / 6)))
    band = min(first.tolerance + _RIM_BAND / 2, radius / 4)
    are_on_it = all((np.abs(np.hypot(*(top - centre).T) - radius) < band).mean() > 0.75 for top in tops)
    return are_on_it and radius > _NARROWEST_RIM and len(sectors) >= 9


def _lines(inner: _Group, outer: _Group) -> bool:
    """Whether `inner` lies amid `outer` and nowhere stands up from it, like the middle of a plate."""
    view, reach = inner.view, 2 * inner.edge + 1
    ring = np.flatnonzero(grown(inner.mask, reach + 1) & ~grown(inner.mask, reach))
    own = ring[outer.mask.take(ring) & (view.depth.take(ring) > 0)]
    if np.count_nonzero(inner.around & outer.mask) < np.count_nonzero(inner.around & ~inner.mask) / 2:
        return False
    if len(own) < _FEWEST_POINTS:
        return bool(inner.heights[1] < outer.heights[1] and inner.bulge < inner.tolerance / 4)
    # What stands in a bowl is higher than the lowest of what shows round it.
    lowest = np.percentile(view.points_at(own)[:, 2], 15)
    return bool(
        np.median(inner.points[:, 2]) < lowest + inner.tolerance and inner.bulge < inner.tolerance / 4
    )


def _share_a_face(first: _Group, second: _Group) -> bool:
    """One flat face runs through both, and all that lies between them is on it or hides it."""
    if math.dist(first.points.mean(axis=0), second.points.mean(axis=0)) > 2 * _WIDEST_OCCLUDER:
        return False
    if not (first.face and second.face) or abs(first.face.normal @ second.face.normal) < _PARALLEL:
        return False
    both = np.vstack([first.face.points, second.face.points])
    centre, axes, tolerance = both.mean(axis=0), _axes(both), first.tolerance
    normal = axes[:, 0] * np.sign(axes[:, 0] @ (first.view.eye - centre))
    if any(
        np.abs((face.points - centre) @ normal).mean() > tolerance / 2.5 for face in (first.face, second.face)
    ):
        return False
    if first.gap_to(second) > _WIDEST_OCCLUDER or not _are_in_line(first.face, second.face, axes[:, 1:]):
        return False
    view = first.view
    between = np.flatnonzero(hull_of(first.mask | second.mask) & ~hull_of(first.mask) & ~hull_of(second.mask))
    between = between[view.depth.take(between) > 0]
    if not len(between):
        return False
    lift = (view.points_at(between) - centre) @ normal
    return bool((lift < -2 * tolerance).mean() < 0.15 and (lift > _IN_FRONT).mean() > 0.5)


def _are_in_line(first: _Plane, second: _Plane, axes: Array) -> bool:
    """Whether an edge of the one runs on in the other, so that both fit one snug rectangle."""
    a, b = (face.points @ axes for face in (first, second))
    angle = heading_of(np.vstack([a, b]))
    sides = np.array([(math.cos(angle), -math.sin(angle)), (math.sin(angle), math.cos(angle))])
    ends = [np.percentile(points @ sides, (1, 99), axis=0) for points in (a, b)]
    return bool(np.abs(ends[0] - ends[1]).min() < _IN_FRONT)


def _axes(points: Array) -> Array:
    """The directions of least to most spread, as columns."""
    return np.asarray(np.linalg.eigh(np.cov(points.T))[1])
