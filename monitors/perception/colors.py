"""Colour names from hue and saturation, which shading leaves alone."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.transforms import Array, Mask, Vec3
from caprig.robot.objects.parts import rgb_of

Colors = NDArray[np.uint8]

# A lit gray face and a shaded white one look alike, so single pixels know only "gray".
FAMILIES = ("gray", "black", "brown", "red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink")
_HUES = {
    "red": (345, 10),
    "orange": (10, 41),
    "yellow": (41, 72),
    "green": (72, 171),
    "cyan": (171, 203),
    "blue": (203, 254),
    "purple": (254, 312),
    "pink": (312, 345),
}
_HUE_SLACK = 7
_WHITE = 0.55
_PASTEL = 0.19
_BITS = 6
_FLARE, _HUE_ERROR, _BRIGHTER, _DARKER = 6.0, 0.045, 0.18, 0.3
_BY_NAME = 10.0


def color_name(pixels: Colors) -> str:
    """The name in `robot.parts.COLORS` that suits most of the RGB pixels (n, 3)."""
    if not len(pixels):
        return "gray"
    family = families(pixels)
    # Glints, shadows and print are pale or colourless, yet it is the vivid hue that people name a thing by.
    vivid = np.clip(5 * _cell_colors()[1].take(_cells(pixels)) - 1.3, 0.1, 1.0)
    votes = np.bincount(family, np.where(family < 2, 0.5, vivid))
    if (commonest := int(votes.argmax())) != 0:
        return FAMILIES[commonest]
    pale = pixels[family == 0]
    if np.sort(pale[:, 1])[len(pale) * 9 // 10] > _WHITE * 255:
        return "white"
    mean = pale.mean(axis=0)
    if np.ptp(mean) > _PASTEL * mean.max():
        return FAMILIES[families((mean - mean.min() / 2).astype(np.uint8)[None])[0]]
    return "gray"


def color_mismatch(tone: Vec3, pixels: Colors, name: str) -> float:
    """How far a plain surface's `tone` is from a named colour, in squared deviations of the light.

    A real object is seldom just the colour of its name, so it is near if its `pixels` go by that name.
    """
    seen, named = np.array(tone) + _FLARE, np.array(rgb_of(name)) * 255 + _FLARE
    lengths = float(np.linalg.norm(seen)), float(np.linalg.norm(named))
    hue = float(np.linalg.norm(seen / lengths[0] - named / lengths[1])) / _HUE_ERROR
    light = math.log(lengths[0] / lengths[1])
    mismatch = hue**2 + (light / (_BRIGHTER if light > 0 else _DARKER)) ** 2
    return _BY_NAME + mismatch / 100 if mismatch > _BY_NAME and color_name(pixels) == name else mismatch


def could_be(pixels: Colors, color: str) -> Mask:
    """Which RGB pixels (..., 3) might show an object of this colour, in some light."""
    return _plausible(color).take(_cells(pixels))


def tones(image: Colors) -> Array:
    """CIELAB, with lightness played down because shading changes it."""
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2Lab) * np.array([0.3, 1, 1], np.float32), np.float32)


def families(pixels: Colors) -> NDArray[np.uint8]:
    """For each RGB pixel (..., 3), an index into `FAMILIES`."""
    return _family_table().take(_cells(pixels))


def _cells(pixels: Colors) -> NDArray[np.int32]:
    coarse = (pixels >> (8 - _BITS)).astype(np.int32)
    return (coarse[..., 0] << 2 * _BITS) | (coarse[..., 1] << _BITS) | coarse[..., 2]


@cache
def _cell_colors() -> tuple[Array, Array, Array]:
    """Hue in degrees, saturation and value of every cell of the RGB cube."""
    levels = 1 << _BITS
    rgb = (np.indices((levels,) * 3, np.float32).reshape(3, 1, -1).transpose(1, 2, 0) + 0.5) / levels
    hue, saturation, value = np.ascontiguousarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[0].T, np.float32)
    return hue, saturation, value


def _has_hue(color: str, slack: float = 0.0) -> Mask:
    hue = _cell_colors()[0]
    start, end = _HUES[color]
    after, before = hue >= start - slack, hue < end + slack
    return after & before if start < end else after | before


@cache
def _family_table() -> NDArray[np.uint8]:
    _, saturation, value = _cell_colors()
    table = np.zeros(len(value), np.uint8)
    for color in _HUES:
        table[_has_hue(color)] = FAMILIES.index(color)
    table[_has_hue("red") & (saturation < 0.5) & (value > 0.4)] = FAMILIES.index("pink")
    table[_has_hue("pink") & (saturation > 0.72)] = FAMILIES.index("red")
    table[_has_hue("orange") & (value < np.where(saturation < 0.83, 0.6, 0.3))] = FAMILIES.index("brown")
    # In the dark, noise alone gives a pixel a hue.
    colorless = (saturation < 0.27) | (saturation * value < 0.065)
    table[colorless] = np.where(value[colorless] < 0.14, FAMILIES.index("black"), 0)
    return table


@cache
def _plausible(color: str) -> Mask:
    _, saturation, value = _cell_colors()
    colorless = (saturation < 0.33) | (saturation * value < 0.08)
    if color in ("black", "gray", "white"):
        darkest, brightest = {"black": (0.0, 0.22), "gray": (0.1, 0.75), "white": (0.25, 1.0)}[color]
        return colorless & (value >= darkest) & (value <= brightest)
    if color == "brown":
        near = _has_hue("orange", _HUE_SLACK) & (saturation > 0.35) & (saturation < 0.9) & (value < 0.65)
    elif color == "pink":
        near = _has_hue("pink", _HUE_SLACK) & (saturation > 0.2) & (saturation < 0.72)
    else:
        least = {"orange": 0.78, "red": 0.6}.get(color, 0.35)
        near = _has_hue(color, _HUE_SLACK) & (saturation > least) & (value > 0.12)
    named: Mask = _family_table() == FAMILIES.index(color)
    return near | named
