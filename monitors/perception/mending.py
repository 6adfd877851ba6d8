"""Correcting groups of pixels by what makes sense in three dimensions."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from caprig.monitors.perception.colors import likeness, palette, tones
from caprig.monitors.perception.fit import thinned
from caprig.monitors.perception.regions import grown, shared_between, shrunk, surfaces
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array

_SCRAP_AREA = 0.0007
_CONTACT = 0.016
_SAME_PALETTE = 0.72
_SAME_TONE = 22.0
_NARROWEST_CONTAINER = 0.07
_STANDS = 0.018
_MAX_GROUPS = 200


@dataclass(frozen=True, eq=False)
class _Group:
    view: View
    pixels: Pixels

    @cached_property
    def read(self) -> Pixels:
        return self.pixels[self.view.depth.take(self.pixels) > 0]

    @cached_property
    def points(self) -> Array:
        return thinned(self.view.points_at(self.read), 400)

    @cached_property
    def heights(self) -> Array:
        """Lowest and highest, without strays."""
        return np.percentile(self.points[:, 2], [2, 98])

    @cached_property
    def palette(self) -> Array:
        return palette(self.view.colors_at(self.pixels))

    @cached_property
    def tone(self) -> Array:
        return np.asarray(np.median(tones(self.view.colors_at(self.pixels)[None])[0], axis=0))

    @cached_property
    def hull(self) -> Array:
        """Its outline from above, in millimetres."""
        return np.asarray(cv2.convexHull((self.points[:, :2] * 1000).astype(np.float32)), np.float32)

    @cached_property
    def halo(self) -> Pixels:
        mask = self.view.mask(self.pixels)
        return np.flatnonzero(grown(mask, 2) & ~mask)

    @cached_property
    def is_scrap(self) -> bool:
        thin = not shrunk(self.view.mask(self.pixels), round(0.004 / self.view.pitch(self.read))).any()
        return thin or self.view.area(self.read) < _SCRAP_AREA

    def contact(self, other: "_Group", reach: float = _CONTACT) -> float:
        """The share of its points that lie close to the other's."""
        a, b = self.points, other.points
        squares = (a**2).sum(axis=1)[:, None] - 2 * a @ b.T + (b**2).sum(axis=1)
        return float((squares.min(axis=1) < reach**2).mean())


def mended(view: View, groups: list[Pixels]) -> list[Pixels]:
    """Parts what lies apart in space, then joins scraps and unsupported parts to what they belong to."""
    parted = [_Group(view, part) for group in groups[:_MAX_GROUPS] for part in _parted(_Group(view, group))]
    pending = sorted(parted, key=lambda group: len(group.pixels))
    done: list[_Group] = []
    while pending:
        group = pending.pop(0)
        halo = view.mask(group.halo)
        borders = {other: int(halo.take(other.pixels).sum()) for other in [*pending, *done]}
        if host := _host(group, {other: length for other, length in borders.items() if length}):
            pending, done = ([other for other in kept if other is not host] for kept in (pending, done))
            pending.append(_Group(view, np.concatenate([host.pixels, group.pixels])))
            pending.sort(key=lambda group: len(group.pixels))
        else:
            done.append(group)
    return [group.pixels for group in done if not group.is_scrap or group.heights[0] < _STANDS]


def cups_rejoined(view: View, groups: list[Pixels]) -> list[Pixels]:
    """The groups, which come largest first, with each cup's outside, inside and handle made one."""
    cores = [_Group(view, _core(view, group)) for group in groups[:_MAX_GROUPS]]
    for (i, cup), (j, part) in combinations(enumerate(cores), 2):
        fits = len(cup.read) and len(part.read) and _is_airborne(part) and _share_a_rim(cup, part)
        if fits and grown(view.mask(groups[i]), 2).take(groups[j]).any():
            rest = [group for k, group in enumerate(groups) if k not in (i, j)]
            joined = np.concatenate([groups[i], groups[j]])
            return cups_rejoined(view, sorted([joined, *rest], key=len, reverse=True))
    return groups


def _core(view: View, pixels: Pixels) -> Pixels:
    """Without the edge, where depth is smeared."""
    return pixels[shrunk(view.mask(pixels), 2).take(pixels)]


def _is_airborne(group: _Group) -> bool:
    """Whether nearly all of it is in its upper two thirds."""
    return bool(np.percentile(group.points[:, 2], 20) > group.heights[1] / 3)


def _parted(group: _Group) -> list[Pixels]:
    """Objects of one colour, one behind the other, have no colour edge between them."""
    view = group.view
    if not len(group.read):
        return []
    bodies: list[_Group] = []
    for surface in surfaces(view, group.read):
        if view.area(surface) < _SCRAP_AREA:
            break
        body = _Group(view, surface)
        touched = [other for other in bodies if body.contact(other) > 0]
        bodies = [other for other in bodies if other not in touched]
        bodies.append(_Group(view, np.concatenate([surface, *(other.pixels for other in touched)])))
    if len(bodies) < 2:
        return [group.pixels]
    return shared_between(view, group.pixels, [body.pixels for body in bodies])


def _host(group: _Group, borders: dict[_Group, int]) -> _Group | None:
    """The neighbour that the group is a part of, if any."""
    for other in borders:
        if not group.is_scrap and (_share_a_rim(group, other) or _interlock(group, other)):
            return other
    touching = {other: share for other in borders if (share := group.contact(other)) > 0}
    if not touching:
        return None
    alike = {other: likeness(group.palette, other.palette) for other in touching}
    likeliest = max(
        touching, key=lambda other: borders[other] * (0.2 + alike[other]) * (0.3 + touching[other])
    )
    if group.is_scrap:
        return likeliest
    for other in touching:
        if alike[other] > _SAME_PALETTE or np.linalg.norm(group.tone - other.tone) < _SAME_TONE / 4:
            return other
    upheld = group.heights[0] < _STANDS or _has_hidden_foot(group)
    if not upheld and not any(_carries(other, group) for other in borders):
        return likeliest
    return None


def _share_a_rim(first: _Group, second: _Group) -> bool:
    """Whether they are the outside and the inside of one cup, which the light may tint differently."""
    level = abs(first.heights[1] - second.heights[1]) < _STANDS
    afloat = max(first.heights[0], second.heights[0]) > _STANDS
    close = first.contact(second, 2 * _CONTACT) > 0
    return bool(level and afloat and close and np.linalg.norm(first.tone - second.tone) < _SAME_TONE)


def _interlock(group: _Group, other: _Group) -> bool:
    """Whether it takes up the same space as the other, and the other is no container round it."""
    shared = cv2.intersectConvexConvex(group.hull, other.hull)[0] / max(cv2.contourArea(group.hull), 1.0)
    overlap = min(group.heights[1], other.heights[1]) - max(group.heights[0], other.heights[0])
    narrow = min(cv2.minAreaRect(other.hull)[1]) < 1000 * _NARROWEST_CONTAINER
    return bool(narrow and shared > 0.5 and overlap > 0.4 * np.ptp(group.heights))


def _carries(carrier: _Group, load: _Group) -> bool:
    """Whether the load's middle is over the carrier, and it stands on its top or down inside it."""
    middle = load.points[:, :2].mean(axis=0) * 1000
    inset = cv2.pointPolygonTest(carrier.hull, middle.tolist(), measureDist=True) / 1000
    on_top = abs(load.heights[0] - carrier.heights[1]) < _STANDS and load.heights[1] > carrier.heights[1]
    return (on_top and inset > -0.005) or inset > 0.015


def _has_hidden_foot(group: _Group) -> bool:
    """Whether something stands in front of the group's lowest part."""
    view = group.view
    lowest = group.points[group.points[:, 2] < group.heights[0] + 0.01] - (0.0, 0.0, 0.012)
    return bool((view.clearance(lowest) < -0.025).mean() > 0.5)
