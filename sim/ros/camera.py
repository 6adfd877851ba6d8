"""The camera's topics, as realsense-ros has them. Rendering has its own thread, so the physics keeps time."""

import array
import copy
import threading
from collections.abc import Callable
from queue import Queue
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import CameraInfo, Image

from caprig.robot.geometry.camera import Frame
from caprig.robot.ros.messages import stamp_of
from caprig.sim.drivers.quirks import Conditions
from caprig.sim.world import World

_PERIOD = 0.06
_FRAME = "camera_color_optical_frame"

Painter = Callable[[Frame, Any], Frame]
"""Adds what the world does not hold to a frame, given the posed MuJoCo data."""


class CameraPublisher:
    def __init__(
        self, node: Any, world: World, index: int, conditions: Conditions, painter: Painter | None
    ) -> None:
        self._world, self._conditions, self._painter = world, conditions, painter
        self._camera, topics = world.cameras[index], world.cell.topics_of(world.cell.all_cameras[index])
        self._color, self._depth = (
            node.create_publisher(Image, name, 2) for name in (topics.color, topics.depth)
        )
        self._info = node.create_publisher(CameraInfo, topics.info, 2)
        self._model = copy.copy(world.model)
        self._data, self._due = mujoco.MjData(self._model), 0.0
        # The first picture compiles the rasteriser, which would be a gap in the stream.
        self._camera.expose(world.posed(-1), 0.0)
        self._exposures: Queue[tuple[Any, float, float] | None] = Queue()
        self._thread = threading.Thread(target=self._render, daemon=True)
        self._thread.start()

    def tick(self, stamp: float) -> None:
        time = self._world.now()
        if (
            time >= self._due
            and not self._exposures.unfinished_tasks
            and self._conditions.fault != "lose-camera"
            and time % 1.0 >= self._conditions.frame_loss
        ):
            self._exposures.put((self._world.history[-1], time, stamp))
            self._due = time + _PERIOD - 1e-6

    def close(self) -> None:
        self._exposures.put(None)
        self._thread.join()

    def _render(self) -> None:
        while exposure := self._exposures.get():
            self._data.qpos[:], time, stamp = exposure
            mujoco.mj_kinematics(self._model, self._data)
            frame = self._camera.expose(self._data, time)
            self._publish(self._painter(frame, self._data) if self._painter else frame, stamp)
            self._exposures.task_done()

    def _publish(self, frame: Frame, stamp: float) -> None:
        optics, encoding = frame.intrinsics, self._conditions.depth_encoding
        if encoding == "16UC1":
            depth = np.rint(frame.depth * 1000).astype("<u2")
        else:
            depth = np.where(frame.depth > 0, frame.depth, np.nan).astype("<f4")
        info = CameraInfo(width=optics.width, height=optics.height, distortion_model="plumb_bob", d=[0.0] * 5)
        info.k = optics.matrix.ravel().tolist()
        messages = (
            (self._color, _image(frame.color, "rgb8")),
            (self._depth, _image(depth, encoding)),
            (self._info, info),
        )
        for publisher, message in messages:
            message.header.stamp, message.header.frame_id = stamp_of(stamp), _FRAME
            publisher.publish(message)


def _image(pixels: NDArray[Any], encoding: str) -> Any:
    image = Image(height=pixels.shape[0], width=pixels.shape[1], encoding=encoding, step=pixels[0].nbytes)
    image.data = array.array("B", pixels.tobytes())
    return image
