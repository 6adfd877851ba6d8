"""How noisy a frame's depth is, measured on the table."""

import math

import numpy as np

from caprig.robot.geometry.camera import Frame

MODEL_ERROR = 0.002
"""What calibration, smoothing and a model's own faults add to the error of any depth."""
USUAL_NOISE = 0.004
_ON_THE_TABLE = 0.02
_SAMPLES = 1500


def depth_noise(frame: Frame) -> float:
    """The deviation at 1 m, taken to grow with the square of the distance. The frame must be levelled."""
    stride = max(math.isqrt(frame.depth.size // _SAMPLES), 1)
    pixels = np.arange(frame.depth.size).reshape(frame.depth.shape)[::stride, ::stride].ravel()
    pixels = pixels[frame.depth.take(pixels) > 0]
    heights = np.abs(frame.points_at(pixels)[:, 2])
    # An error lies along the sight line, so only a part of it is height.
    scatter = (heights / (frame.depth.take(pixels) * frame.pose[2, 3]))[heights < _ON_THE_TABLE]
    return 1.48 * float(np.median(scatter)) if len(scatter) >= 20 else USUAL_NOISE
