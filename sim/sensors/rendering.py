"""Drawing a world's triangles as an ideal camera sees them: depth first, then colour where it is wanted."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Intrinsics, Pixels
from caprig.robot.geometry.mesh import Colors, Faces
from caprig.robot.geometry.raster import corner_weights, project, rasterise
from caprig.robot.geometry.transforms import Array, Vec3, invert, looking_at
from caprig.robot.kernels import kernel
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

    def colors(self, sensing: Sensing, pixels: Pixels, shrink: int = 1) -> Array:
        """(n, 3) from 0 to 255, for pixels of an image that is smaller by `shrink` along each side."""
        visuals, k = self.visuals, self.intrinsics
        lamp_pose = _lamp_pose(sensing.light)
        from_lamp = render(visuals, self.T_base_items, _LAMP, lamp_pose, first_face=visuals.ground_faces)
        # Takes a pixel's column and row times its depth, its depth and 1 to the same for the lamp.
        to_lamp = _LAMP.matrix @ (invert(lamp_pose) @ self.T_base_camera)[:3]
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
        return colors * sensing.tint


@lru_cache(maxsize=4)
def _lamp_pose(light: Vec3) -> Array:
    return looking_at(_LAMP_TARGET + _LAMP_DISTANCE * np.array(light) + (1e-6, 0, 0), _LAMP_TARGET)


def render(
    visuals: Visuals,
    T_base_items: Array,
    intrinsics: Intrinsics,
    T_base_camera: Array,
    without_body: int = -1,
    first_face: int = 0,
) -> Rendering:
    k, projected = intrinsics, np.empty((len(visuals.vertices), 5))
    _project_items(
        visuals.vertices, visuals.starts, invert(T_base_camera) @ T_base_items, k.optics, projected
    )
    nearness, shown = np.zeros((k.height, k.width), np.float32), np.empty((k.height, k.width), np.int32)
    faces = visuals.faces
    if without_body >= 0:
        faces = np.where((visuals.face_bodies == without_body)[:, None], 0, faces)
    rasterise(projected, faces[first_face:], nearness, shown, visuals.closed_faces - first_face)
    return Rendering(visuals, T_base_items, k, T_base_camera, projected, nearness, shown)


@kernel
def _project_items(vertices: Array, starts: Pixels, T_camera_items: Array, optics: Array, out: Array) -> None:
    for item in range(len(T_camera_items)):
        start, end = starts[item], starts[item + 1]
        project(vertices[start:end], T_camera_items[item], optics, out[start:end])


@kernel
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
        top, left = pixels[index] // width * shrink, pixels[index] % width * shrink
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
    return colors / shrink**2
