"""What stereo matching makes of true depth. Lengths are in the pixels of the captured image."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.raster import corner_of
from caprig.robot.geometry.transforms import Array
from caprig.robot.kernels import inlined, kernel
from caprig.sim.scene.draws import generator
from caprig.sim.sensors.sensing import Sensing

TILE = 512
"""The side of the fields of noise, which repeat."""
_BASELINE = 0.055
_NEAREST, _FURTHEST = 0.105, 4.0
"""A D435 reads no depth nearer than this, even at its lowest resolution."""
_STEP = 0.03
"""A step in depth that is larger than this is an edge, and a smaller one is smoothed over."""
_LONGEST_SHADOW = 64
_RIPPLE = ((0.0, 0.02), (5.0, 0.3), (14.0, 0.68))
"""Blur radii and their shares of the variance, which give the correlation of a real table's errors."""
_LASTING, _PASSING = 0.8, 0.6
"""Of the ripple: what stays from frame to frame, and what each frame draws anew."""


def stereo_depths(
    nearness: NDArray[np.float32],
    pixels: Pixels,
    shrink: int,
    focal: float,
    sensing: Sensing,
    offsets: Pixels,
) -> NDArray[np.float32]:
    """For pixels of the image that is smaller by `shrink`; 0 for no reading.

    `offsets` (5, 2) choose the noise. The first should stay the same for one camera.
    """
    s = sensing
    (ripple, fine), (across, down), scale = fields(), s.depth_shift, focal * _BASELINE
    errors = s.fattening, s.raggedness, across, down, s.smoothing, s.ripple, s.holes
    return _match(nearness, pixels, shrink, scale, ripple, fine, offsets, *errors)


@cache
def fields() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Noise with a deviation of 1: the ripple, and a finer one for ragged edges and holes."""
    rng, waves = generator(0, "stereo"), np.fft.fftfreq(TILE) ** 2

    def blurred(radius: float) -> Array:
        gain = np.exp(-2 * (np.pi * radius) ** 2 * (waves[:, None] + waves[: TILE // 2 + 1]))
        field = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((TILE, TILE))) * gain)
        return np.asarray((field - field.mean()) / field.std())

    ripple = np.sum([blurred(radius) * share**0.5 for radius, share in _RIPPLE], axis=0)
    return ripple.astype(np.float32), blurred(2.5).astype(np.float32)


@inlined
def _noise(field: NDArray[np.float32], offsets: Pixels, which: int, row: int, column: int) -> float:
    return float(field[(row + offsets[which, 0]) & (TILE - 1), (column + offsets[which, 1]) & (TILE - 1)])


@inlined
def _largest(values: NDArray[np.float32]) -> float:
    largest = np.float32(0)
    for index in range(0, len(values), 3):
        largest = max(largest, values[index])
    return float(largest)


@inlined
def _smoothed(nearness: NDArray[np.float32], row: int, column: int, own: float, step: int) -> float:
    """The mean over the window, without what lies across an edge. That leaves a plane as it is."""
    reach, bend = 2 * step, 0.0
    for down, right in ((0, reach), (reach, 0), (reach, reach), (reach, -reach)):
        bend += abs(nearness[row + down, column + right] + nearness[row - down, column - right] - 2 * own)
    if bend < 1e-4 * own:
        return own
    total, count, scale = 0.0, 0.0, 1 / (2 * _STEP * own * own)
    for i in range(row - reach, row + reach + 1, step):
        for j in range(column - reach, column + reach + 1, step):
            weight = max(1 - abs(nearness[i, j] - own) * scale, 0.0)
            total, count = total + weight * nearness[i, j], count + weight
    return total / count if count > 0 else own


@kernel
def _match(
    nearness: NDArray[np.float32],
    pixels: Pixels,
    shrink: int,
    disparity_scale: float,
    ripple_field: NDArray[np.float32],
    fine_field: NDArray[np.float32],
    offsets: Pixels,
    fattening: int,
    raggedness: float,
    shift_across: float,
    shift_down: float,
    smoothing: int,
    ripple: float,
    holes: float,
) -> NDArray[np.float32]:
    height, width = nearness.shape
    depths, margin = np.zeros(len(pixels), np.float32), max(2 * smoothing, fattening)
    row_nearest, columns = np.full(height, -1.0, np.float32), width // shrink
    for index in range(len(pixels)):
        y, x = corner_of(pixels[index], columns, shrink)
        chance, middle = _noise(fine_field, offsets, 2, y, x), shrink / 2
        row = int(y + middle + shift_down + raggedness * _noise(fine_field, offsets, 3, y, x))
        column = int(x + middle + shift_across + raggedness * _noise(fine_field, offsets, 4, y, x))
        row, column = min(max(row, margin), height - 1 - margin), min(max(column, margin), width - 1 - margin)
        own = nearness[row, column]
        # A window that holds an edge matches on the nearer side.
        slant = (7 * fattening + 5) // 10
        nearest = max(
            max(nearness[row - fattening, column], nearness[row + fattening, column]),
            max(nearness[row, column - fattening], nearness[row, column + fattening]),
            max(nearness[row - slant, column - slant], nearness[row - slant, column + slant]),
            max(nearness[row + slant, column - slant], nearness[row + slant, column + slant]),
        )
        is_edge = nearest - own > _STEP * own * nearest
        own = nearest if is_edge else own
        if not 1 / _FURTHEST < own < 1 / _NEAREST or chance > holes or (is_edge and chance > 0.9):
            continue
        # The second imager, on the right, cannot see what is hidden from it or beyond its left edge.
        if column < disparity_scale * own:
            continue
        hidden = False
        if row_nearest[row] < 0:
            row_nearest[row] = _largest(nearness[row])
        longest = min(int((row_nearest[row] - own) * disparity_scale) + 1, _LONGEST_SHADOW, width - column)
        for gap in range(fattening + 1, longest, 3):
            hidden |= (nearness[row, column + gap] - own) * disparity_scale > gap
        if hidden and chance > -1.2:
            continue
        depth = 1 / _smoothed(nearness, row, column, own, smoothing)
        wave = _LASTING * _noise(ripple_field, offsets, 0, y, x) + _PASSING * _noise(
            ripple_field, offsets, 1, y, x
        )
        depths[index] = np.rint(1000 * depth * (1 + ripple * depth * wave)) / 1000
    return depths
