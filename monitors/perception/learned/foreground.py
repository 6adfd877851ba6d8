"""What tells a cell of an object from one of the table, whose depth ripples and which objects smear over."""

import cv2
import numpy as np

from caprig.monitors.perception.learned.mosaic import Mosaic
from caprig.monitors.perception.learned.view import View
from caprig.robot.geometry.transforms import Array

STRANGENESS = np.s_[:, 1:4]
"""The features that compare a cell's colour with the table's."""
_LEVEL = 0.004
_COARSE = 8
_NO_TABLE = np.array([0.0, 0.0, 0.6], np.float32)


def cell_features(mosaic: Mosaic) -> Array:
    view = mosaic.view
    height = _over_the_table_nearby(mosaic)
    lift = np.arcsinh(np.maximum(height, -0.015) / np.float32(_LEVEL))
    change, grain = _change_from_the_table(view)
    change = mosaic.means(change)
    tint, light = np.hypot(change[:, 0], change[:, 1]), change[:, 2]
    strange = np.column_stack([np.tanh(tint / 0.25), np.tanh(light), np.tanh(np.abs(light))])
    ripple = view.noise_at_1m * view.eye[2] * np.linalg.norm(mosaic.points - view.eye, axis=1)
    own = np.column_stack([mosaic.means(lift), strange, mosaic.normals[:, 2], mosaic.unread])
    columns = [own, np.arcsinh(mosaic.points[:, 2].clip(-0.015) / _LEVEL), np.log(ripple / 0.002 + 0.1)]
    columns += [np.tanh(tint / (np.hypot(*grain[:2]) + 0.03) / 3), np.tanh(light / (grain[2] + 0.05) / 3)]
    images = [mosaic.blurred(lift, metres) for metres in (0.005, 0.012, 0.03)]
    for metres in (0.004, 0.009, 0.02, 0.04):
        reach = np.ones((2 * max(round(metres / mosaic.pitch), 1) + 1,) * 2, np.uint8)
        images += [np.asarray(change(lift, reach), np.float32) for change in (cv2.erode, cv2.dilate)]
    columns += [_at(mosaic, image) for image in images]
    # An object's foot has the object above it in the image, and a bowl's floor has it all round.
    for metres in (0.008, 0.02):
        for image in (images[0], own[:, 1][mosaic.cells], own[:, 2][mosaic.cells]):
            columns += [_at(mosaic, image, down=side * metres) for side in (-1, 1)]
        sides = [_at(mosaic, images[0], right=side * metres) for side in (-1, 1)]
        columns += [np.minimum(*sides), np.maximum(*sides)]
    columns += _spread(mosaic, own[:, :5], 2.5, (2, 6, 24)) + _spread(mosaic, own[:, :4], 8.0, (2, 10))
    return np.column_stack(columns)


def _over_the_table_nearby(mosaic: Mosaic) -> Array:
    """Heights without the slow waves that the camera lays over the whole table."""
    coarse = mosaic.height[::_COARSE, ::_COARSE]
    bare = (np.abs(coarse) < 0.007).astype(np.float32)
    total, weight = (mosaic.blurred(image, 0.07 / _COARSE) for image in (coarse * bare, bare))
    return np.asarray(
        mosaic.height - cv2.resize(total / (weight + 0.05), mosaic.cells.shape[::-1]), np.float32
    )


def _at(mosaic: Mosaic, image: Array, right: float = 0.0, down: float = 0.0) -> Array:
    """The image's value at each cell's centre, or this many metres from it."""
    columns, rows = np.rint(mosaic.places + np.array([right, down]) / mosaic.pitch).astype(int).T
    values: Array = image[rows.clip(0, image.shape[0] - 1), columns.clip(0, image.shape[1] - 1)]
    return values


def _spread(mosaic: Mosaic, values: Array, contrast: float, steps: tuple[int, ...]) -> list[Array]:
    """The values after each number of steps of averaging among neighbours of one colour."""
    source, target = np.vstack([mosaic.ends, mosaic.ends[:, ::-1]]).T
    unlike = np.linalg.norm(mosaic.tones[source] - mosaic.tones[target], axis=1)
    weights = np.tile(mosaic.lengths / mosaic.lengths.mean(), 2) * np.exp(-unlike / contrast)
    total = np.bincount(target, weights, len(values)) + 0.1
    kept = [np.log(total)]
    for step in range(1, max(steps) + 1):
        sums = [np.bincount(target, weights * column[source], len(values)) for column in values.T]
        values = (np.column_stack(sums) + 0.1 * values) / total[:, None]
        kept += [values] if step in steps else []
    return kept


def _change_from_the_table(view: View) -> tuple[Array, Array]:
    """Each pixel's log redness, blueness and brightness over the table's nearby, and the grain's range."""
    logs = np.log(cv2.GaussianBlur(view.color, (0, 0), 1.0).astype(np.float32) + 12)
    red, green, blue = logs.transpose(2, 0, 1)
    tone = np.dstack([red - green, blue - green, green])
    grid = np.s_[_COARSE // 2 :: _COARSE, _COARSE // 2 :: _COARSE]
    bare = ((view.depth > 0) & ~view.raised & (view.height > -0.012))[grid]
    if bare.sum() < 8:
        return np.broadcast_to(_NO_TABLE, tone.shape), np.zeros(3)
    coarse = np.where(bare[..., None], tone[grid], np.median(tone[grid][bare], axis=0))
    # OpenCV's wide median filter takes only bytes.
    middle = np.array([0.0, 0.0, 4.0], np.float32)
    local = cv2.medianBlur(np.clip((coarse - middle) * 64 + 128.5, 0, 255).astype(np.uint8), 11)
    expected = cv2.resize((local.astype(np.float32) - 128) / 64 + middle, view.depth.shape[::-1])
    change = tone - expected
    return change, 5 * np.median(np.abs(change[grid][bare]), axis=0)
