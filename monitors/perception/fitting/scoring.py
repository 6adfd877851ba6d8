"""How much better a posed model explains a frame's pixels than what explains them now.

A pixel's cost has a part for depth and a part for colour, each from 0 to 1. A model's gain is the cost that
it saves over the pixels that it would show in.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.mesh import Colors, Faces
from caprig.robot.geometry.raster import project, rasterise
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.kernels import inlined, kernel

Floats = NDArray[np.float32]

# The channels of `Image.pixels`. The first three are red, green and blue.
DEPTH, SIGMA, WEIGHT = 3, 4, 5
EXPECTED, COST, TONE_COST = 6, 7, 8
"""Of the present explanation: its depth, its whole cost, and the part of that for colour."""
CHANNELS = 9

# The entries of a state. The first three are the position, and the last nine the rotation.
# `ROUND` is 1 for an obstacle that is a cylinder.
SIZE, ROUND, ROTATION, STATE = 3, 6, 7, 16
# A move has the same first seven entries, and then a rotation vector in the base frame.
TURN, MOVE = 7, 10

# What `compare` counts.
GAIN, HIDDEN, VISIBLE, CONFIRMED, CONTRADICTED, SAME_TONE, READ, SAME_DEPTH = range(8)

DARKEST, BRIGHTEST = 0.36, 1.25
"""How much of its own colour a surface may show, from deep shade to full light."""
OFF = 3.0
"""A depth this many deviations from a surface is of another surface."""
_HALF_COST_AT = 2.2
_TONE_NOISE = 8.0
"""In levels of 255."""
_SEEN_THROUGH = 0.7
_PALETTE, _PALETTE_SLACK = 60, 0.14
_CREASE = 0.6
_EDGE_WEIGHT, _EDGE_CONTRAST, _USUAL_EDGE = 0.6, 0.06, 0.35
_ANY_TONE = 0.25
_TIE = 0.04
"""Charged for each pixel, so that a model does not spread over what the background explains as well."""


class Image(NamedTuple):
    pixels: Floats
    """(height, width, CHANNELS)."""
    owners: NDArray[np.int32]
    T_camera_base: Array
    optics: Array


class Surface(NamedTuple):
    """A model's triangles at a size of 1 along each axis."""

    vertices: Array
    faces: Faces
    normals: Floats
    is_closed: bool
    """The backs of its faces never show."""
    samples: Array
    """A few points spread over it."""
    colors: Floats
    """One row for each face, or one for all."""
    tone_slack: float
    """The share by which a pixel's colour may differ from a face's, apart from shading; 0 for any colour."""


@inlined
def tone_cost(
    r: float,
    g: float,
    b: float,
    red: float,
    green: float,
    blue: float,
    slack: float,
    low: float,
    high: float,
    noise: float = _TONE_NOISE,
) -> float:
    """For a pixel (r, g, b) to show a surface of that colour, lit by between `low` and `high`."""
    square = red * red + green * green + blue * blue + 1e-6
    light = min(max((r * red + g * green + b * blue) / square, low), high)
    off = (r - light * red) ** 2 + (g - light * green) ** 2 + (b - light * blue) ** 2
    off /= noise**2 + (slack * light) ** 2 * square
    return off * off / (1 + off * off)


def could_show(colors: Colors, surface: Surface) -> Mask:
    """Which pixels (n, 3) could show some face of the surface."""
    if not surface.tone_slack:
        return np.ones(len(colors), bool)
    palette = np.ascontiguousarray(surface.colors[:: len(surface.colors) // _PALETTE + 1])
    return _in_palette(colors.astype(float), palette)


@kernel
def _in_palette(colors: Array, palette: Floats) -> Mask:
    found = np.zeros(len(colors), np.bool_)
    for index, (r, g, b) in enumerate(colors):
        for red, green, blue in palette:
            if tone_cost(r, g, b, red, green, blue, _PALETTE_SLACK, DARKEST, BRIGHTEST) < 0.5:
                found[index] = True
                break
    return found


@inlined
def depth_cost(deviations: float) -> float:
    return deviations**2 / (deviations**2 + _HALF_COST_AT**2)


@kernel
def pose_of(state: Array) -> Array:
    T = np.zeros((4, 4))
    T[3, 3] = 1.0
    for row in range(3):
        T[row, 3] = state[row]
        for column in range(3):
            T[row, column] = state[ROTATION + 3 * row + column]
    return T


@kernel
def draw(
    image: Image, surface: Surface, state: Array, stride: int
) -> tuple[int, int, Floats, NDArray[np.int32]]:
    """The model alone, at every `stride`th pixel: its window's top and left, one over depth, and faces."""
    vertices = np.empty((len(surface.vertices), 3))
    for index in range(len(vertices)):
        for axis in range(3):
            vertices[index, axis] = surface.vertices[index, axis] * state[SIZE + axis]
    T_base_model, T = pose_of(state), np.zeros((4, 4))
    for row in range(3):
        for column in range(4):
            for inner in range(4):
                T[row, column] += image.T_camera_base[row, inner] * T_base_model[inner, column]
    projected, optics = np.empty((len(vertices), 5)), np.empty(4)
    for index in range(4):
        optics[index] = image.optics[index] / stride
    project(vertices, T, optics, projected)
    height, width = (image.owners.shape[0] - 1) // stride, (image.owners.shape[1] - 1) // stride
    top, bottom, left, right = 1e9, -1e9, 1e9, -1e9
    for index in range(len(vertices)):
        top, bottom = min(top, projected[index, 4]), max(bottom, projected[index, 4])
        left, right = min(left, projected[index, 3]), max(right, projected[index, 3])
    first_row, first_column = math.ceil(min(max(top, 0), height)), math.ceil(min(max(left, 0), width))
    rows = max(math.floor(min(max(bottom, -1), height)) + 1 - first_row, 0)
    columns = max(math.floor(min(max(right, -1), width)) + 1 - first_column, 0)
    for index in range(len(vertices)):
        projected[index, 0] -= first_column * projected[index, 2]
        projected[index, 1] -= first_row * projected[index, 2]
        projected[index, 3] -= first_column
        projected[index, 4] -= first_row
    nearness, shown = np.zeros((rows, columns), np.float32), np.empty((rows, columns), np.int32)
    if rows and columns:
        rasterise(projected, surface.faces, 0, len(surface.faces), surface.is_closed, nearness, shown)
    return first_row * stride, first_column * stride, nearness, shown


@inlined
def _cosine(normals: Floats, a: int, b: int) -> float:
    return float(
        normals[a, 0] * normals[b, 0] + normals[a, 1] * normals[b, 1] + normals[a, 2] * normals[b, 2]
    )


@inlined
def _edge_gain(pixels: Floats, y: int, x: int, row: int, column: int, depth: float) -> float:
    """For an outline or a crease between two pixels. It shows a shape that has its background's colour."""
    if (
        not (0 <= row < pixels.shape[0] and 0 <= column < pixels.shape[1])
        or pixels[row, column, EXPECTED] < depth
    ):
        return 0.0
    change = level = 0.0
    for channel in range(3):
        change += abs(pixels[y, x, channel] - pixels[row, column, channel])
        level += pixels[y, x, channel] + pixels[row, column, channel]
    return _EDGE_WEIGHT * (min(change / (_EDGE_CONTRAST * level + 3 * _TONE_NOISE), 1.0) - _USUAL_EDGE)


@kernel
def compare(image: Image, surface: Surface, state: Array, stride: int, slack: float, owner: int) -> Array:
    """The gain and the counts of pixels. `slack` adds to the error of depth.

    With an `owner` above 0, the model also becomes the explanation of the pixels that it shows in.
    """
    top, left, nearness, shown = draw(image, surface, state, stride)
    pixels, colors, normals, counts = image.pixels, surface.colors, surface.normals, np.zeros(8)
    for row in range(nearness.shape[0]):
        for column in range(nearness.shape[1]):
            if nearness[row, column] == 0:
                continue
            y, x, depth = top + row * stride, left + column * stride, 1 / nearness[row, column]
            if depth > pixels[y, x, EXPECTED]:
                counts[HIDDEN] += 1
                continue
            own = shown[row, column]
            face = own if len(colors) > 1 else 0
            r, g, b = pixels[y, x, 0], pixels[y, x, 1], pixels[y, x, 2]
            red, green, blue = colors[face, 0], colors[face, 1], colors[face, 2]
            tone = _ANY_TONE
            if surface.tone_slack > 0:
                tone = tone_cost(r, g, b, red, green, blue, surface.tone_slack, DARKEST, BRIGHTEST)
            cost, behind, through, is_read = tone, 0.0, 0.0, pixels[y, x, DEPTH] > 0
            if is_read:
                sigma = pixels[y, x, SIGMA] + slack
                behind = (pixels[y, x, DEPTH] - depth) / sigma
                cost += pixels[y, x, WEIGHT] * depth_cost(behind)
                through = min(max(behind / OFF - 1, 0.0), 1.0)
            gain = pixels[y, x, COST] - cost - _TIE - _SEEN_THROUGH * through * pixels[y, x, WEIGHT]
            if gain > 0 and len(colors) == 1 and surface.tone_slack > 0:
                # The depth of what has another colour would draw a bin up to its contents.
                gain *= 1 - tone**4
            # Something that is not explained yet stands in front, or may where depth is missing.
            is_covered = behind < -OFF or (not is_read and pixels[y, x, TONE_COST] > 0.5)
            if is_covered and (tone > 0.5 or surface.tone_slack == 0):
                counts[HIDDEN] += 1
            else:
                counts[GAIN] += gain
                for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                    if stride > 1:
                        break
                    i, j = row + down, column + right
                    if 0 <= i < nearness.shape[0] and 0 <= j < nearness.shape[1] and nearness[i, j] > 0:
                        other = shown[i, j]
                        if own == other or down + right < 0 or len(colors) > 1:
                            continue
                        if _cosine(normals, own, other) > _CREASE:
                            continue
                    counts[GAIN] += _edge_gain(pixels, y, x, y + down, x + right, depth)
                counts[VISIBLE] += 1
                counts[CONFIRMED] += gain > 0.25
                counts[CONTRADICTED] += gain < -0.45 or (
                    through > 0.5 and (tone > 0.5 or surface.tone_slack == 0)
                )
                counts[SAME_TONE] += tone < 0.5
                counts[READ] += is_read
                counts[SAME_DEPTH] += is_read and abs(behind) < OFF
            if owner > 0:
                image.owners[y, x] = owner
                pixels[y, x, EXPECTED], pixels[y, x, COST], pixels[y, x, TONE_COST] = depth, cost, tone
    for kind in range(len(counts)):
        counts[kind] *= stride * stride
    return counts
