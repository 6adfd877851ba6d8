"""Textured surfaces over rings of points, for the objects that caprig makes itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from caprig.robot.assets.patches import Patch
from caprig.robot.geometry.mesh import Colors, lofted
from caprig.robot.geometry.transforms import Array

Rgb = tuple[int, int, int]

CORNERS = 48
_WIDEST_STAVE = 22
"""In millimetres."""
_TEXELS = 384
_GRAIN_CELLS, _GRAIN = 24, 0.04
"""Paint is never quite even: it varies by this share, in blotches."""


@dataclass(frozen=True)
class Label:
    text: str
    band: int
    """It is printed between this ring and the next."""
    color: Rgb
    around: float = 0.5
    """The share of a turn at which its middle is."""
    width: float = 0.3
    """As a share of a turn."""


def circles(profile: Sequence[tuple[float, float]], corners: int = CORNERS) -> Array:
    """Rings (n, corners, 3) about z, from each (radius, z)."""
    angles = np.arange(corners) * 2 * np.pi / corners
    return np.array(
        [np.column_stack([r * np.cos(angles), r * np.sin(angles), np.full(corners, z)]) for r, z in profile]
    )


def bent(rings: Array, radius: float) -> Array:
    """Their z becomes the way along an arc of that radius about z, which passes through +x."""
    x, y, along = np.moveaxis(rings, -1, 0)
    angles = along / radius
    return np.stack([(radius + x) * np.cos(angles), (radius + x) * np.sin(angles), -y], axis=-1)


def painted(rings: Array, colors: Sequence[Rgb], labels: Sequence[Label] = ()) -> Patch:
    """The skin over the rings, as `lofted` takes them, with a colour for each band between two."""
    import cv2

    closed = np.concatenate([rings, rings[:, :1]], axis=1)
    mesh = lofted(closed)
    lengths = np.append(0, np.cumsum(np.linalg.norm(np.diff(rings, axis=0), axis=2).mean(axis=1)))
    rows = np.rint(lengths / lengths[-1] * _TEXELS).astype(int)
    # The image is made from the bottom up.
    image = np.repeat(np.array(colors, np.uint8), np.diff(rows), axis=0)[:, None].repeat(_TEXELS, axis=1)
    for label in labels:
        _print(image[rows[label.band] : rows[label.band + 1]], label)
    blotches = np.random.default_rng(0).normal(1, _GRAIN, (_GRAIN_CELLS, _GRAIN_CELLS))
    image = (image * cv2.resize(blotches, (_TEXELS, _TEXELS))[..., None]).clip(0, 255).astype(np.uint8)
    uv = np.stack(np.meshgrid(np.linspace(0, 1, closed.shape[1]), rows / _TEXELS), axis=-1).reshape(-1, 2)
    return Patch(mesh.vertices, mesh.faces, uv, image[::-1])


def _print(band: Colors, label: Label) -> None:
    import cv2

    (width, height), below = cv2.getTextSize(label.text, cv2.FONT_HERSHEY_DUPLEX, 2, 5)
    ink = np.zeros((height + 2 * below, width), np.uint8)
    cv2.putText(ink, label.text, (0, height + below), cv2.FONT_HERSHEY_DUPLEX, 2, 255, 5)
    left, columns = round((label.around - label.width / 2) * _TEXELS), round(label.width * _TEXELS)
    is_inked = cv2.resize(ink[::-1], (columns, len(band)), interpolation=cv2.INTER_AREA) > 127
    band[:, left : left + columns][is_inked] = label.color


def slices(rings: Array, at: Sequence[int]) -> list[Array]:
    """Convex pieces of a solid that is cut through these rings."""
    return [rings[first : last + 1].reshape(-1, 3) for first, last in pairwise([0, *at, len(rings) - 1])]


def staves(rings: Array) -> list[Array]:
    """Convex pieces of the wall that these rings outline, cut as a barrel's is."""
    closed = np.concatenate([rings, rings[:, :1]], axis=1)
    step = 3 if np.linalg.norm(rings[:, 3] - rings[:, 0], axis=1).max() < _WIDEST_STAVE else 2
    return [closed[:, first : first + step + 1].reshape(-1, 3) for first in range(0, CORNERS, step)]
