"""The built-in household objects. Each stands, or lies, with its z up. Lengths here are in millimetres."""

from collections.abc import Callable, Sequence

import numpy as np

from caprig.robot.assets.asset import Asset
from caprig.robot.assets.lofting import Label, bent, circles, painted, slices, staves
from caprig.robot.assets.patches import Patch, baked
from caprig.robot.geometry.transforms import Array, rotation_from_rpy, transform

_MILLIMETRE = 0.001
_WHITE, _CREAM, _STEEL, _BROWN = (238, 238, 232), (236, 224, 190), (170, 174, 180), (84, 58, 30)
_BLUE, _RED, _GREEN = (30, 74, 178), (196, 32, 30), (36, 140, 66)
_YELLOW, _ORANGE, _TEAL = (236, 204, 44), (236, 124, 26), (28, 160, 170)


def _asset(patches: Sequence[Patch], hulls: Sequence[Array], mass: float) -> Asset:
    to_metres = np.diag([_MILLIMETRE] * 3 + [1])
    mesh = baked([patch.moved(to_metres) for patch in patches])
    return Asset(mesh, tuple(hull * _MILLIMETRE for hull in hulls), mass)


def _mug() -> Asset:
    outside = [(0, 0), (36, 0), (36, 24), (36, 58), (36, 84)]
    rings = circles([*outside, (32, 84), (32, 5), (0, 5)])
    body = painted(
        rings, [_CREAM, _BLUE, _BLUE, _BLUE, _WHITE, _WHITE, _WHITE], [Label("TEA", 2, _WHITE, 0.3)]
    )
    # Half a ring, whose ends are sunk in the wall.
    arc = np.linspace(-1, 1, 13) * 25 * np.pi / 2
    tube = bent(circles([(0, arc[0]), *((5, along) for along in arc), (0, arc[-1])], 10), 25)
    tube = tube @ rotation_from_rpy((np.pi / 2, 0, 0)).T + (34, 0, 44)
    floor = circles([(36, 0), (36, 5)]).reshape(-1, 3)
    hulls = [floor, *staves(circles([(36, 4), (36, 84), (32, 84), (32, 4)])), *slices(tube, range(3, 13, 2))]
    return _asset([body, painted(tube, [_BLUE] * 14)], hulls, 0.22)


def _dish(outside: list[tuple[float, float]], inside: list[tuple[float, float]]) -> tuple[Array, list[Array]]:
    """The rings and hulls of a flat floor and a wall. Both profiles run from the floor's edge to the rim."""
    hulls = [circles([outside[0], inside[0], (outside[0][0], inside[0][1])]).reshape(-1, 3)]
    for band in range(len(outside) - 1):
        hulls += staves(circles([*outside[band : band + 2], *inside[band : band + 2]]))
    return circles([(0, 0), *outside, *inside[::-1], (0, inside[0][1])]), hulls


def _plate() -> Asset:
    rings, hulls = _dish([(56, 0), (72, 14), (90, 19)], [(55, 4), (70, 18), (89, 23)])
    return _asset([painted(rings, [_STEEL, _WHITE, _WHITE, _TEAL, _TEAL, _WHITE, _WHITE])], hulls, 0.26)


def _bowl() -> Asset:
    rings, hulls = _dish([(42, 0), (62, 14), (74, 35), (80, 58)], [(41, 4), (59, 17), (70, 36), (76, 58)])
    colors = [_CREAM, _ORANGE, _ORANGE, _ORANGE, _BROWN, _ORANGE, _CREAM, _CREAM, _CREAM]
    return _asset([painted(rings, colors)], hulls, 0.2)


def _bottle() -> Asset:
    body = [(0, 0), (27, 0), (29, 3), (29, 30), (29, 48), (29, 72), (29, 90), (29, 104), (25, 118), (14, 134)]
    rings = circles([*body, (14, 146), (14, 162), (0, 162)])
    colors = [_GREEN] * 3 + [_WHITE] * 3 + [_GREEN] * 4 + [_YELLOW] * 2
    return _asset([painted(rings, colors, [Label("OIL", 4, _GREEN)])], slices(rings, [9]), 0.28)


def _can() -> Asset:
    rings = circles([(0, 0), (31, 0), (31, 4), (31, 22), (31, 52), (31, 80), (31, 94), (31, 98), (0, 98)])
    colors = [_STEEL, _STEEL, _WHITE, _WHITE, _RED, _RED, _STEEL, _YELLOW]
    labels = [Label("SOUP", 4, _WHITE, width=0.4), Label("300 g", 3, _RED, 0.25, 0.25)]
    return _asset([painted(rings, colors, labels)], slices(rings, []), 0.33)


def _carton() -> Asset:
    """With a gable top."""
    halves = [(0, 0, 0), *((32, 24, z) for z in (0, 34, 52, 84, 108)), (32, 1.5, 126), (0, 0, 126)]
    rings = np.array(halves, float)[:, None] * np.array([(1, 1, 1), (-1, 1, 1), (-1, -1, 1), (1, -1, 1)])
    colors = [_CREAM, _BLUE, _WHITE, _WHITE, _WHITE, _BLUE, _BLUE]
    labels = [Label("MILK", 3, _BLUE, 0.125, 0.2), Label("MILK", 3, _RED, 0.625, 0.2)]
    return _asset([painted(rings, colors, labels)], slices(rings, []), 0.3)


def _banana() -> Asset:
    radii = [0, 4, 10, 14, 16, 16.5, 16.5, 16.5, 16, 14, 10, 5, 4, 0]
    along = [-90, -90, -80, -64, -44, -22, 0, 20, 40, 56, 70, 80, 94, 94]
    rings = bent(circles(list(zip(radii, along, strict=True)), 10), 120)
    # Its length goes along x.
    rings = rings @ rotation_from_rpy((0, 0, np.pi / 2)).T
    colors = [_BROWN, *[_YELLOW] * 10, (140, 150, 50), _BROWN]
    return _asset([painted(rings, colors)], slices(rings, [3, 5, 7, 9, 11]), 0.12)


def _apple() -> Asset:
    lower = [(0, 2), (7, 1), (12, 0), (18, 2), (26, 10), (31, 21), (33, 32)]
    rings = circles([*lower, (32, 43), (27, 53), (20, 59), (13, 60), (6, 58), (0, 57)], 24)
    colors = [_BROWN, (190, 150, 50), (200, 80, 36), *[_RED] * 7, (190, 150, 50), _BROWN]
    return _asset([painted(rings, colors)], slices(rings, []), 0.14)


def _lemon() -> Asset:
    half = [(0, 37), (5, 35), (10, 31), (18, 24), (24, 14), (26, 5)]
    rings = circles([*((radius, -z) for radius, z in half), *half[::-1]], 16)
    lying = transform(rotation=rotation_from_rpy((0, np.pi / 2, 0)) @ rotation_from_rpy((0, 0, np.pi / 16)))
    skin = painted(rings, [(150, 160, 50), *[(244, 222, 40)] * 10]).moved(lying)
    return _asset([skin], [skin.vertices], 0.09)


HOUSEHOLD: dict[str, Callable[[], Asset]] = {
    "mug": _mug,
    "plate": _plate,
    "bowl": _bowl,
    "bottle": _bottle,
    "can": _can,
    "carton": _carton,
    "banana": _banana,
    "apple": _apple,
    "lemon": _lemon,
}
