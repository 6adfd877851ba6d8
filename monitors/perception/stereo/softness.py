"""Whether a frame's depth comes from stereo matching."""

import math

import numpy as np

from caprig.robot.geometry.camera import Frame

_SAMPLES = 600
_NEAR, _FAR = 1, 6
_LARGEST_RIPPLE = 0.015
_LEAST_RIPPLE = 0.0009
_SMOOTH = 0.55


def is_soft(frame: Frame) -> bool:
    """Matching windows make depth ripple over several pixels. Other noise changes with each pixel."""
    stride = max(math.isqrt(frame.depth.size // _SAMPLES), 1)
    width = frame.depth.shape[1] - 2 * _FAR
    if width < 1:
        return False
    lags = (-_FAR, -_NEAR, 0, _NEAR, _FAR)
    depths = np.nan_to_num([frame.depth[::stride, _FAR + lag :][:, :width:stride] for lag in lags], posinf=0)
    far, near = np.abs(depths[:2] + depths[:2:-1] - 2 * depths[2])
    even = (depths > 0).all(axis=0) & (np.maximum(far, near) < _LARGEST_RIPPLE)
    if even.sum() < _SAMPLES / 20:
        return False
    # Edges bend a few of the samples, but a ripple bends most.
    return bool(np.median(far[even]) > _LEAST_RIPPLE and near[even].mean() < _SMOOTH * far[even].mean())
