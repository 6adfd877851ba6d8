"""The colours that the bare table shows."""

from typing import NamedTuple

import numpy as np

from caprig.monitors.perception.fitting.scoring import tone_cost
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Mask
from caprig.robot.kernels import inlined

_SAMPLES, _FEWEST = 1500, 40
_ON_THE_TABLE = 0.004
_SHADOW, _SLACK = 0.4, 0.03


class TableLook(NamedTuple):
    """Its colour where it is lit. The default takes any gray or dull colour for the table's."""

    red: float = 128.0
    green: float = 128.0
    blue: float = 128.0
    noise: float = 60.0
    """By how many levels its hue varies."""
    brightest: float = 2.0
    """How much brighter its grain gets."""


def table_look(frame: Frame, foreign: Mask) -> TableLook:
    pixels = np.arange(0, frame.depth.size, frame.depth.size // _SAMPLES | 1)
    pixels = pixels[(frame.depth.take(pixels) > 0) & ~foreign.take(pixels)]
    colors = frame.color.reshape(-1, 3)[pixels[np.abs(frame.points_at(pixels)[:, 2]) < _ON_THE_TABLE]]
    if len(colors) < _FEWEST:
        return TableLook()
    lengths = np.linalg.norm(colors, axis=1) + 1
    hue = np.median(colors / lengths[:, None], axis=0)
    off = np.linalg.norm(colors / lengths[:, None] - hue, axis=1)
    lit, brightest = np.percentile(lengths[off <= np.percentile(off, 80)], (70, 96)).tolist()
    red, green, blue = (hue * lit).tolist()
    return TableLook(
        red, green, blue, max(2.8 * float(np.median(off * lengths)), 4.0), min(brightest / lit, 1.6)
    )


@inlined
def table_cost(r: float, g: float, b: float, look: TableLook) -> float:
    return tone_cost(r, g, b, look.red, look.green, look.blue, _SLACK, _SHADOW, look.brightest, look.noise)
