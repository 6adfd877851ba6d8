"""Drawing a world's triangles as an ideal camera sees them: depth first, then colour where it is wanted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Intrinsics, Pixels
from caprig.robot.geometry.mesh import Colors, Faces
from caprig.robot.geometry.raster import corner_of, corner_weights, project, rasterise
from caprig.robot.geometry.transforms import Array, Mask, invert, looking_at
from caprig.robot.kernels import inlined, kernel
from caprig.sim.sensors.sensing import Sensing
from caprig.sim.sensors.visuals import Visuals

_BACKGROUND = 70.0
_LAMP = Intrinsics(256, 256, 512.0, 512.0, 127.5, 127.5)
_LAMP_TARGET, _LAMP_DISTANCE = np.array([0.45, 0.0, 0.0]), 3.0
_SHADOW_BIAS = 0.012
"""About two of the lamp's pixels, so that a surface does not shade itself."""


@dataclass(frozen=True, eq=False)
class Rendering:
    visuals: Visuals
    T_base_items: Array
    intrinsics: Intrinsics
    T_base_camera: Array
    projected: Array
    nearness: NDArray[np.float32]
    """One over depth; 0 where nothing shows."""
    shown: NDArray[np.int32]
    """The face in each pixel that shows one."""

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """0 where nothing shows."""
        return np.divide(1, self.nearness, out=np.zeros_like(self.nearness), where=self.nearness > 0)

    def colors(self, lamp: "Lamp", pixels: Pixels, shrink: int = 1) -> Array:
        """(n, 3) from 0 to 255, for pixels of an image that is smaller by `shrink` along each side."""
        visuals, k = self.visuals, self.intrinsics
        sensing, from_lamp = lamp.sensing, lamp.view(self.T_base_items)
        # Takes a pixel's column and row times its depth, its depth and 1 to the same for the lamp.
        to_lamp = _LAMP.matrix @ (invert(from_lamp.T_base_camera) @ self.T_base_camera)[:3]
        to_lamp[:, :3] = to_lamp[:, :3] @ np.array(
            [[1 / k.fx, 0, -k.cx / k.fx], [0, 1 / k.fy, -k.cy / k.fy], [0, 0, 1]]
        )
        lights = np.array(sensing.light) @ self.T_base_items[:, :3, :3]
        colors = _shade(
            pixels,
            shrink,
            (self.nearness, self.shown, self.projected),
            (
                visuals.faces,
                visuals.face_items,
                visuals.normals,
                visuals.uv,
                visuals.textures,
                visuals.texels,
            ),
            (sensing.ambient, sensing.diffuse, from_lamp.nearness, to_lamp, lights),
        )
        colors *= np.divide(sensing.tint, shrink**2)
        return colors


class Renderer:
    """For one view. It keeps a picture of the items that stand still, and draws only the others on it.

    A rendering is good until the next one.
    """

    def __init__(self, visuals: Visuals, intrinsics: Intrinsics, with_ground: bool = True) -> None:
        self._visuals, self._intrinsics = visuals, intrinsics
        self._projected = np.empty((len(visuals.vertices), 5))
        self._wanted: Mask = np.ones(len(visuals.is_ground), bool) if with_ground else ~visuals.is_ground
        self._last = np.full((len(self._wanted), 4, 4), np.nan)
        self._kept, shape = np.zeros_like(self._wanted), (intrinsics.height, intrinsics.width)
        self._boxes = np.zeros((len(self._wanted), 4), np.int64)
        """Where each item was last drawn: its first and end row, and the same of columns."""
        self._drawn_over = np.empty(0, np.int64)
        self._still, self._whole = (
            (np.zeros(shape, np.float32), np.zeros(shape, np.int32)) for _ in range(2)
        )

    def __deepcopy__(self, memo: dict[int, object]) -> "Renderer":
        """What it keeps is right for any copy of its world."""
        return self

    def render(self, T_base_items: Array, T_base_camera: Array, without_body: int = -1) -> Rendering:
        T_camera_items, wanted = invert(T_base_camera) @ T_base_items, self._wanted
        wanted = wanted & (self._visuals.bodies != without_body)
        still, self._last = wanted & (T_camera_items == self._last).all(axis=(1, 2)), T_camera_items
        if (self._kept & ~still).any():
            self._kept[:], self._still[0][:], self._whole[0][:] = False, 0.0, 0.0
        else:
            _copy_boxes(self._boxes[self._drawn_over], *self._still, *self._whole)
        # The arm stops often, and each time that it starts again the picture would be lost.
        still &= ~self._visuals.is_robot
        if len(arrived := np.flatnonzero(still & ~self._kept)):
            self._draw(arrived, self._still)
            _copy_boxes(self._boxes[arrived], *self._still, *self._whole)
            self._kept |= still
        self._drawn_over = np.flatnonzero(wanted & ~self._kept)
        self._draw(self._drawn_over, self._whole)
        return Rendering(
            self._visuals, T_base_items, self._intrinsics, T_base_camera, self._projected, *self._whole
        )

    def _draw(self, items: Pixels, buffers: tuple[NDArray[np.float32], NDArray[np.int32]]) -> None:
        v = self._visuals
        mesh = v.vertices, v.starts, v.faces, v.face_starts, v.is_closed
        _draw_items(items, mesh, self._last, self._intrinsics.optics, self._projected, self._boxes, *buffers)


class Lamp:
    """The light of one world, with the renderer of its shadows."""

    def __init__(self, visuals: Visuals, sensing: Sensing) -> None:
        self.sensing, self._renderer = sensing, Renderer(visuals, _LAMP, with_ground=False)
        self._pose = looking_at(
            _LAMP_TARGET + _LAMP_DISTANCE * np.array(sensing.light) + (1e-6, 0, 0), _LAMP_TARGET
        )

    def view(self, T_base_items: Array) -> Rendering:
        return self._renderer.render(T_base_items, self._pose)


@kernel
def _draw_items(
    items: Pixels,
    mesh: tuple[Array, Pixels, Faces, Pixels, Mask],
    T_camera_items: Array,
    optics: Array,
    projected: Array,
    boxes: Pixels,
    nearness: NDArray[np.float32],
    shown: NDArray[np.int32],
) -> None:
    vertices, starts, faces, face_starts, is_closed = mesh
    for item in items:
        start, end = starts[item], starts[item + 1]
        project(vertices[start:end], T_camera_items[item], optics, projected[start:end])
        boxes[item, 0], boxes[item, 1], boxes[item, 2], boxes[item, 3] = rasterise(
            projected, faces, face_starts[item], face_starts[item + 1], is_closed[item], nearness, shown
        )


@kernel
def _copy_boxes(
    boxes: Pixels,
    nearness: NDArray[np.float32],
    shown: NDArray[np.int32],
    new_nearness: NDArray[np.float32],
    new_shown: NDArray[np.int32],
) -> None:
    for index in range(len(boxes)):
        for row in range(boxes[index, 0], boxes[index, 1]):
            # Unsigned, an index needs no check for being negative, and the loop runs on vectors.
            for column in range(np.uint64(boxes[index, 2]), np.uint64(boxes[index, 3])):
                new_nearness[row, column], new_shown[row, column] = nearness[row, column], shown[row, column]


@inlined
def _lit(
    lamp_nearness: NDArray[np.float32], to_lamp: Array, column: float, row: float, depth: float
) -> float:
    """The share of the lamp's light that reaches a point, blended over four of the lamp's pixels."""
    T, x, y = to_lamp, column * depth, row * depth
    z = T[2, 0] * x + T[2, 1] * y + T[2, 2] * depth + T[2, 3]
    u = (T[0, 0] * x + T[0, 1] * y + T[0, 2] * depth + T[0, 3]) / z
    v = (T[1, 0] * x + T[1, 1] * y + T[1, 2] * depth + T[1, 3]) / z
    if not (0 <= u < lamp_nearness.shape[1] - 1 and 0 <= v < lamp_nearness.shape[0] - 1):
        return 1.0
    i, j, limit = int(v), int(u), 1 / (z - _SHADOW_BIAS)
    upper = (lamp_nearness[i, j] < limit) * (j + 1 - u) + (lamp_nearness[i, j + 1] < limit) * (u - j)
    lower = (lamp_nearness[i + 1, j] < limit) * (j + 1 - u) + (lamp_nearness[i + 1, j + 1] < limit) * (u - j)
    return float(upper * (i + 1 - v) + lower * (v - i))


@kernel
def _shade(
    pixels: Pixels,
    shrink: int,
    drawn: tuple[NDArray[np.float32], NDArray[np.int32], Array],
    surfaces: tuple[Faces, NDArray[np.int32], Array, Array, Pixels, Colors],
    lighting: tuple[float, float, NDArray[np.float32], Array, Array],
) -> Array:
    nearness, shown, projected = drawn
    faces, face_items, normals, uv, textures, texels = surfaces
    ambient, diffuse, lamp_nearness, to_lamp, lights = lighting
    colors, width = np.zeros((len(pixels), 3)), nearness.shape[1] // shrink
    for index in range(len(pixels)):
        top, left = corner_of(pixels[index], width, shrink)
        last, texel, lit = -1, 0, 1.0
        for row in range(top, top + shrink):
            for column in range(left, left + shrink):
                if nearness[row, column] == 0:
                    for channel in range(3):
                        colors[index, channel] += _BACKGROUND
                    continue
                face = shown[row, column]
                item = face_items[face]
                # Within one face, a smaller pixel's samples differ too little to be worth looking up.
                if face != last:
                    last, texel = face, textures[item, 0]
                    rows, columns = textures[item, 1], textures[item, 2]
                    if columns > 1:
                        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
                        p, q, r = corner_weights(projected, a, b, c, column, row)
                        u, v = (
                            p * uv[a, 0] + q * uv[b, 0] + r * uv[c, 0],
                            p * uv[a, 1] + q * uv[b, 1] + r * uv[c, 1],
                        )
                        texel += min(int((1 - v + np.floor(v)) * rows), rows - 1) * columns
                        texel += min(int((u - np.floor(u)) * columns), columns - 1)
                    facing = 0.0
                    for axis in range(3):
                        facing += normals[face, axis] * lights[item, axis]
                    lit = ambient
                    if facing > 0:
                        depth = 1 / nearness[row, column]
                        lit += diffuse * facing * _lit(lamp_nearness, to_lamp, column, row, depth)
                for channel in range(3):
                    colors[index, channel] += texels[texel, channel] * lit
    return colors
