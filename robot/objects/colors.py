"""Colours by their CSS names or hex codes, and the basic name of any colour."""

import re

import numpy as np

from caprig.robot.geometry.transforms import Array, Vec3, vec3

HEX = re.compile(r"#([0-9a-f]{3}|[0-9a-f]{6})")
_HUES = {
    "orange": 12,
    "yellow": 41,
    "green": 72,
    "cyan": 171,
    "blue": 203,
    "purple": 254,
    "pink": 312,
    "red": 345,
}
"""The degree of hue at which each begins."""
_COLOURLESS, _BLACK, _WHITE = 0.2, 0.15, 0.7
"""A saturation, and two brightnesses."""
_BROWN, _PALE = 0.6, 0.45
"""Orange is brown under this brightness, and red is pink under this saturation."""


def css_names() -> list[str]:
    from PIL import ImageColor

    return list(ImageColor.colormap)


def css_rgb(color: str) -> Vec3 | None:
    """Of a lower-case name, with or without spaces, or a hex code."""
    from PIL import ImageColor

    word = color.replace(" ", "")
    is_known = word in ImageColor.colormap or HEX.fullmatch(word)
    return vec3(np.divide(ImageColor.getrgb(word), 255)) if is_known else None


def dominant_color(colors: Array) -> str:
    """The basic name that suits most of the RGB colours (n, 3), which run from 0 to 1."""
    import cv2

    hue, saturation, value = cv2.cvtColor(colors[None].astype(np.float32), cv2.COLOR_RGB2HSV)[0].T
    by_hue = np.array(list(_HUES))[np.searchsorted(list(_HUES.values()), hue, "right") - 1]
    is_colourless = saturation < _COLOURLESS
    rules = {
        "black": value < _BLACK,
        "white": is_colourless & (value > _WHITE),
        "gray": is_colourless,
        "brown": (by_hue == "orange") & (value < _BROWN),
        "pink": (by_hue == "red") & (saturation < _PALE) & (value > _WHITE),
    }
    names, index = np.unique(np.select(list(rules.values()), list(rules), by_hue), return_inverse=True)
    # People name a thing by its hue, even where much of it is bare or printed on.
    return str(names[np.bincount(index, np.where(is_colourless, 0.5, 1.0)).argmax()])
