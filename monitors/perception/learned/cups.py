"""Joining the outside, the inside and the handle of a cup."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from caprig.monitors.perception.colors import tones
from caprig.monitors.perception.learned.view import View
from caprig.monitors.perception.regions import grown, shrunk
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array

_CONTACT = 0.016
_SAME_TONE = 22.0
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
        return self.view.points_at(self.read[:: len(self.read) // 400 + 1])

    @cached_property
    def heights(self) -> Array:
        """Lowest and highest, without strays."""
        return np.percentile(self.points[:, 2], [2, 98])

    @cached_property
    def tone(self) -> Array:
        return np.asarray(np.median(tones(self.view.colors_at(self.pixels)[None])[0], axis=0))

    def contact(self, other: "_Group", reach: float = _CONTACT) -> float:
        """The share of its points that lie close to the other's."""
        a, b = self.points, other.points
        squares = (a**2).sum(axis=1)[:, None] - 2 * a @ b.T + (b**2).sum(axis=1)
        return float((squares.min(axis=1) < reach**2).mean())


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


def _share_a_rim(first: _Group, second: _Group) -> bool:
    """Whether they are the outside and the inside of one cup, which the light may tint differently."""
    level = abs(first.heights[1] - second.heights[1]) < _STANDS
    afloat = max(first.heights[0], second.heights[0]) > _STANDS
    close = first.contact(second, 2 * _CONTACT) > 0
    return bool(level and afloat and close and np.linalg.norm(first.tone - second.tone) < _SAME_TONE)
