"""Bowls, cups and plates: one view shows a part of the wall, and turning that round gives the rest."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh, revolved
from caprig.robot.geometry.transforms import Array, Mask, transform

_SECTORS, _PIECES_ROUND = 20, 12
_ROUND = 0.65
"""The share of the rim that must show. A handle or a neighbour may hide the rest."""
_NARROWEST, _SHALLOWEST = 0.025, 0.008
_WALL = 0.005
_DIPS = np.radians([12, 25, 38, 52, 68])
"""Where the profile is measured, as seen from the rim's centre with the radius and height scaled to 1."""
_FEWEST_POINTS = 6


@dataclass(frozen=True, eq=False)
class Vessel:
    foot: Array
    """The middle of its underside."""
    profile: Array
    """(n, 2): the radius and height of the middle of its wall, from the rim in to the axis."""

    @property
    def radius(self) -> float:
        return float(self.profile[:, 0].max())

    def is_beyond(self, points: Array, margin: float) -> Mask:
        radii, heights = self.profile[::-1].T
        wall = np.interp(points[:, 2] - self.foot[2], np.maximum.accumulate(heights), radii)
        return np.asarray(
            np.hypot(*(points - self.foot)[:, :2].T) > np.maximum(wall, 0.7 * self.radius) + margin
        )

    @property
    def mesh(self) -> TriangleMesh:
        outer, inner = self._sides
        return revolved([(r, z) for r, z in (*outer[::-1], *inner)], _SECTORS).moved(transform(self.foot))

    @property
    def hulls(self) -> list[Array]:
        """Its floor, and two courses of staves."""
        sides, angles = np.stack(self._sides, axis=1), np.linspace(0, math.tau, _PIECES_ROUND + 1)

        def piece(section: Array, turns: Array) -> Array:
            radii, heights = section.reshape(-1, 2).T
            x, y = (np.outer(along(turns), radii).ravel() for along in (np.cos, np.sin))
            return np.asarray(np.column_stack([x, y, np.tile(heights, len(turns))]) + self.foot)

        staves = (
            piece(course, np.array(turns)) for course in (sides[:3], sides[2:5]) for turns in pairwise(angles)
        )
        floor = np.vstack([sides[4:, 0], (sides[4, 1, 0], sides[-1, 1, 1])])
        return [piece(floor, angles[:-1]), *staves]

    @property
    def _sides(self) -> tuple[Array, Array]:
        along = np.gradient(self.profile, axis=0)
        outwards = along[:, ::-1] * (-1, 1) / np.linalg.norm(along, axis=1, keepdims=True)
        outer, inner = self.profile + outwards * _WALL / 2, self.profile - outwards * _WALL / 2
        # Its foot is never seen.
        outer[:, 1] = np.where(outer[:, 1] < outer[-1, 1] + _WALL, 0.0, outer[:, 1])
        outer[-2:, 1] = outer[-1, 0] = inner[-1, 0] = 0.0
        return outer, inner


def vessel_of(points: Array, floor: float, tolerance: float, lost_edge: float) -> Vessel | None:
    """If they have a level round rim, and lie lower within it. They stop `lost_edge` short of the outline."""
    centre = (points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2
    # A handle pulls the first guess aside, so the fit starts from the upper edge.
    upper = points[points[:, 2] > np.percentile(points[:, 2], 98) - 2 * tolerance - _SHALLOWEST]
    edge = _edge(upper, centre)
    if len(edge) < _ROUND * _SECTORS:
        return None
    near = np.ones(len(edge), bool)
    for _ in range(4):
        terms = np.column_stack([2 * edge[near, :2], np.ones(np.count_nonzero(near))])
        centre = np.linalg.lstsq(terms, (edge[near, :2] ** 2).sum(axis=1))[0][:2]
        radii = np.hypot(*(edge[:, :2] - centre).T)
        off = np.abs(radii - np.median(radii))
        near = off <= max(np.percentile(off, 70), tolerance / 2)
    radius, top = float(np.median(radii)), float(np.median(edge[near, 2]))
    on_rim = (off < min(tolerance, radius / 8)) & (np.abs(edge[:, 2] - top) < 1.5 * tolerance)
    if radius < _NARROWEST or np.count_nonzero(on_rim) < _ROUND * _SECTORS:
        return None
    radii, heights = np.hypot(*(points[:, :2] - centre).T), points[:, 2] - floor
    middle = heights[radii < 0.55 * radius]
    is_too_deep_to_see = len(middle) < 0.05 * len(points) and top - floor > radius
    if not is_too_deep_to_see and not (len(middle) and np.percentile(middle, 70) < top - floor - _SHALLOWEST):
        return None
    if top - floor < _SHALLOWEST + _WALL or (radii > radius + 2 * tolerance).mean() > 0.25:
        return None
    own = radii < radius + tolerance
    profile = _profile(radii[own], heights[own], radius, top - floor)
    profile[0] += lost_edge * (profile[0] - profile[1]) / math.dist(profile[0], profile[1])
    return Vessel(np.append(centre, floor), profile)


def _edge(points: Array, centre: Array) -> Array:
    """The outermost point of each sector, without strays."""
    away = points[:, :2] - centre
    sectors = np.floor(np.arctan2(*away.T) / math.tau * _SECTORS)
    edge = []
    for sector in np.unique(sectors):
        own = np.flatnonzero(sectors == sector)
        outer = own[np.argsort(-np.hypot(*away[own].T))[: len(own) // 20 + 2]]
        edge.append((*np.median(points[outer, :2], axis=0), np.percentile(points[outer, 2], 75)))
    return np.array(edge)


def _profile(radii: Array, heights: Array, radius: float, height: float) -> Array:
    across, down = radii / radius, 1 - heights / height
    dips, spans = np.arctan2(down, across), np.hypot(across, down)
    deepest = 1 - _WALL / 2 / height
    profile = [(1.0, 0.0)]
    for dip in _DIPS:
        own = spans[np.abs(dips - dip) < math.radians(7)]
        # What does not show is behind the near wall, which is taken to go straight down.
        span = min(profile[-1][0] / math.cos(dip), deepest / math.sin(dip))
        span = min(float(np.median(own)), deepest / math.sin(dip)) if len(own) >= _FEWEST_POINTS else span
        profile.append((span * math.cos(dip), max(span * math.sin(dip), profile[-1][1])))
    scaled = np.array([*profile, (0.0, profile[-1][1])])
    return np.column_stack([scaled[:, 0] * radius, (1 - scaled[:, 1]) * height])
