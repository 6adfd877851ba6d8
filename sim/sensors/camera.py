"""A ray-cast RGB-D camera. It needs no GL."""

from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Frame, Intrinsics, Pixels, pixel_rays
from caprig.robot.geometry.transforms import Array, apply, rotation_from_vector, transform
from caprig.robot.model.mount import Camera
from caprig.robot.model.spec import PALM
from caprig.sim.sensors.grain import grain
from caprig.sim.sensors.sensing import Sensing

_RANGE = 4.0
_NEAREST = 0.105
"""A D435 reads no depth nearer than this, even at its lowest resolution."""
_BACKGROUND = (0.25, 0.27, 0.3)
_GRAZING = 0.12
"""A surface returns no depth when the cosine between its normal and the ray is under this."""
_ONES = np.ones(3)
_VISIBLE_GROUPS = np.array([1, 1, 1, 0, 0, 0], np.uint8)


def cast(
    model: Any, data: Any, eye: Array, rays: Array, skipped_body: int = -1
) -> tuple[NDArray[np.int32], Array, Array]:
    """For rays (n, 3): the geom that each hits (-1 for none), how many ray lengths away, and its normal."""
    count = len(rays)
    geoms, depths, normals = np.empty(count, np.int32), np.empty(count), np.zeros((count, 3))
    mujoco.mj_multiRay(
        model,
        data,
        eye,
        rays.ravel(),
        _VISIBLE_GROUPS,
        True,
        skipped_body,
        geoms,
        depths,
        normals.ravel(),
        count,
        _RANGE,
    )
    return geoms, depths, normals


def base_rays(intrinsics: Intrinsics, T_base_camera: Array) -> Array:
    """(pixels, 3): each pixel's ray in the base frame, one metre of depth long."""
    rays: Array = pixel_rays(intrinsics).reshape(-1, 3) @ T_base_camera[:3, :3].T
    return rays


def shade(model: Any, geoms: NDArray[np.int32], normals: Array, sensing: Sensing) -> NDArray[np.float32]:
    """Colours (n, 3) from 0 to 255."""
    palette = np.empty((model.ngeom + 1, 3), np.float32)
    palette[:-1], palette[-1] = model.geom_rgba[:, :3], _BACKGROUND
    palette *= np.array(sensing.tint, np.float32) * 255
    light = sensing.ambient + sensing.diffuse * np.maximum(normals @ sensing.light, 0.0)
    colors: NDArray[np.float32] = palette.take(geoms, axis=0) * light.astype(np.float32)[:, None]
    return colors


class RayCamera:
    """Its errors, and any bump, are in the frame of its mount: the base's, or the gripper's."""

    def __init__(self, camera: Camera, sensing: Sensing, seed: int) -> None:
        self._intrinsics, self._sensing, self._seed = camera.intrinsics, sensing, seed
        self._on_wrist, self._T_mount_calibrated = camera.on_wrist, camera.T_mount_camera
        self._housing, shape = camera.housing, (camera.height, camera.width)
        self._blank = np.broadcast_to(np.uint8(0), (*shape, 3)), np.broadcast_to(np.float32(0), shape)
        turned = rotation_from_vector(sensing.camera_turn) @ self._T_mount_calibrated[:3, :3]
        T_true = transform(self._T_mount_calibrated[:3, 3] + sensing.camera_shift, turned)
        self._rays = base_rays(self._intrinsics, T_true)
        self._eyes = [(-np.inf, T_true[:3, 3].copy())]
        """Where it truly is, from when."""

    def shift(self, time: float, offset: Array) -> None:
        self._eyes.append((time, self._eyes[-1][1] + offset))

    def expose(self, model: Any, data: Any, time: float, pixels: Pixels | None = None) -> Frame:
        shape, T_calibrated = (self._intrinsics.height, self._intrinsics.width), self._T_mount_calibrated
        if self._on_wrist:
            palm = data.body(PALM)
            T_base_mount = transform(palm.xpos, palm.xmat.reshape(3, 3))
            T_calibrated = T_base_mount @ T_calibrated
        if pixels is not None and not len(pixels):
            return Frame(*self._blank, self._intrinsics, T_calibrated, time)
        rays = self._rays if pixels is None else self._rays.take(pixels, axis=0)
        eye, skipped_body = next(eye for since, eye in reversed(self._eyes) if since < time), -1
        if self._on_wrist:
            # The model's housing stays where it was calibrated, and must not blind a lens that is behind it.
            if self._housing.to_local(eye)[2] < self._housing.size[2] / 2:
                skipped_body = palm.id
            eye, rays = apply(T_base_mount, eye), rays @ T_base_mount[:3, :3].T
        geoms, depths, normals = cast(model, data, eye, rays, skipped_body)
        sensing, noise = self._sensing, grain(self._seed, time, len(rays))
        depth = depths.astype(np.float32)
        # A ray that hits nothing has a negative length.
        is_read = (depth >= _NEAREST) & (noise.chance >= sensing.dropped)
        is_read &= np.abs((normals * rays) @ _ONES) >= _GRAZING
        depth += noise.depth * depth * depth * np.float32(sensing.depth_noise)
        depth = np.asarray(np.rint(depth * is_read * 1000) / 1000, np.float32)
        shaded = shade(model, geoms, normals, sensing)
        shaded += noise.color * np.float32(sensing.color_noise)
        color = np.minimum(np.maximum(shaded, 0, out=shaded), 255, out=shaded).astype(np.uint8)
        if pixels is not None:
            all_color, all_depth = (
                np.zeros((len(self._rays), 3), np.uint8),
                np.zeros(len(self._rays), np.float32),
            )
            # As one item a pixel, which is several times quicker to scatter than rows of three.
            all_color.view("V3").put(pixels, color.view("V3"))
            all_depth.put(pixels, depth)
            color, depth = all_color, all_depth
        return Frame(color.reshape(*shape, 3), depth.reshape(shape), self._intrinsics, T_calibrated, time)
