"""Trays whose floor is too thin to show, so that their walls come apart into several patches."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from caprig.monitors.perception.peel import lies_on
from caprig.monitors.perception.primitives import Piece, best_primitive
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels
from caprig.robot.objects.containers import WALL

_MOST_PAIRED = 5


def with_all_its_walls(view: View, tray: Piece, patches: list[Pixels]) -> Piece:
    """Three walls alone seem a shorter tray."""
    for patch in patches:
        tray = _as_one_tray(view, tray.pixels, patch) or tray
    return tray


def trays_among(view: View, unexplained: list[Pixels]) -> Iterator[Piece]:
    """Two corners are no shape by themselves. The patches come largest first."""
    used: set[int] = set()
    for (i, first), (j, second) in combinations(enumerate(unexplained[:_MOST_PAIRED]), 2):
        if used.isdisjoint((i, j)) and (tray := _as_one_tray(view, first, second)):
            used |= {i, j}
            yield tray


def _as_one_tray(view: View, first: Pixels, second: Pixels) -> Piece | None:
    if view.family.take(first[0]) != view.family.take(second[0]):
        return None
    a, b = view.points_at(first), view.points_at(second)
    is_level = abs(np.percentile(a[:, 2], 90) - np.percentile(b[:, 2], 90)) < WALL
    is_near = np.linalg.norm(b - a.mean(axis=0), axis=1).min() < np.linalg.norm(np.ptp(a, axis=0))
    if not (is_level and is_near):
        return None
    both = best_primitive(view, np.concatenate([first, second]), ["tray"])
    is_tray = both.is_tight and both.solid.shape == "tray"
    return both if is_tray and lies_on(view, second, both).mean() > 0.9 else None
