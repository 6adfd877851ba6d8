"""A simulated RealSense: it captures at VGA or more, and its frames are shrunk as a real cell's are."""

from dataclasses import replace
from functools import cache, cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Frame, Intrinsics, Pixels
from caprig.robot.geometry.transforms import Array, rotation_from_vector, transform
from caprig.robot.model.mount import Camera
from caprig.robot.model.spec import PALM
from caprig.sim.scene.draws import generator
from caprig.sim.scene.layout import Layout
from caprig.sim.sensors.rendering import Lamp, Renderer, Rendering
from caprig.sim.sensors.sensing import of_another_camera
from caprig.sim.sensors.stereo import TILE, stereo_depths
from caprig.sim.sensors.visuals import Visuals

_VGA = 640
_GRAINS = 2**17


class StereoCamera:
    """Its errors, and any bump, are in the frame of its mount: the base's, or the gripper's."""

    def __init__(self, camera: Camera, model: Any, layout: Layout, index: int = 0) -> None:
        layout = replace(layout, sensing=of_another_camera(layout.sensing, layout.seed, index))
        self._model, self._layout = model, layout
        self._housing = camera.housing
        self._camera, self._sensing, self._seed = camera, layout.sensing, layout.seed + index
        self._intrinsics, self._T_mount_calibrated = k, T = camera.intrinsics, camera.T_mount_camera
        self._shrink = n = max(round(_VGA / k.width), 1)
        centre = (n * value + (n - 1) / 2 for value in (k.cx, k.cy))
        self._captured = Intrinsics(n * k.width, n * k.height, n * k.fx, n * k.fy, *centre)
        turned = rotation_from_vector(self._sensing.camera_turn) @ T[:3, :3]
        self._poses = [(-np.inf, transform(T[:3, 3] + self._sensing.camera_shift, turned))]
        """Where it truly is, from when."""
        shape = k.height, k.width
        self._blank = np.broadcast_to(np.uint8(0), (*shape, 3)), np.broadcast_to(np.float32(0), shape)

    @cached_property
    def visuals(self) -> Visuals:
        return Visuals(self._model, self._layout)

    @cached_property
    def lamp(self) -> Lamp:
        return Lamp(self.visuals, self._sensing)

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.visuals, self._captured)

    def shift(self, time: float, offset: Array) -> None:
        self._poses.append((time, transform(offset) @ self._poses[-1][1]))

    def expose(self, data: Any, time: float, pixels: Pixels | None = None) -> Frame:
        """A pixel reads the same whichever others are asked for."""
        k, sensing, shrink = self._intrinsics, self._sensing, self._shrink
        T_calibrated = self._mount(data) @ self._T_mount_calibrated
        if pixels is not None and not len(pixels):
            return Frame(*self._blank, k, T_calibrated, time)
        pixels = np.arange(k.width * k.height) if pixels is None else pixels
        ideal, offsets = self.rendering(data, time), self._offsets(time)
        color, depth = np.zeros((k.height, k.width, 3), np.uint8), np.zeros((k.height, k.width), np.float32)
        depth.put(pixels, stereo_depths(ideal.nearness, pixels, shrink, self._captured.fx, sensing, offsets))
        shaded = ideal.colors(self.lamp, pixels, shrink)
        shaded += (
            _grain().take(pixels + offsets[1, 0] * TILE + offsets[1, 1], axis=0, mode="wrap")
            * sensing.color_noise
        )
        # As one item a pixel, which is several times quicker to scatter than rows of three.
        color.view("V3").put(pixels, shaded.clip(0, 255).astype(np.uint8).view("V3"))
        return Frame(color, depth, k, T_calibrated, time)

    def rendering(self, data: Any, time: float) -> Rendering:
        """What it would capture if it were ideal."""
        T_mount_true, housing = (
            next(T for since, T in reversed(self._poses) if since < time),
            self._housing,
        )
        # The model's housing stays where it was calibrated, and must not blind a lens that is behind it.
        is_behind = self._camera.on_wrist and housing.to_local(T_mount_true[:3, 3])[2] < housing.size[2] / 2
        T_base_true = self._mount(data) @ T_mount_true
        return self._renderer.render(
            self.visuals.poses(data), T_base_true, data.body(PALM).id if is_behind else -1
        )

    def _mount(self, data: Any) -> Array:
        if not self._camera.on_wrist:
            return np.eye(4)
        palm = data.body(PALM)
        return transform(palm.xpos, palm.xmat.reshape(3, 3))

    def _offsets(self, time: float) -> Pixels:
        lasting, passing = (
            blake2b(key.encode()).digest() for key in (f"{self._seed}", f"{self._seed} {time:.3f}")
        )
        return (np.frombuffer(lasting[:4] + passing[:16], "<u2").astype(np.intp) % TILE).reshape(5, 2)


@cache
def _grain() -> NDArray[np.float32]:
    """Drawing it anew for each frame would cost as much as the picture."""
    return generator(0, "grain").standard_normal((_GRAINS, 3), np.float32)
