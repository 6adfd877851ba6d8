"""A live cell's joint readings and frames."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.lens import Lens
from caprig.robot.model.cell import Cell
from caprig.robot.model.mount import Camera
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.ros.images import color_of, depth_of, lens_of
from caprig.robot.ros.inbox import Inbox, JointInbox
from caprig.robot.ros.messages import seconds
from caprig.robot.ros.readings import JointReadings

DISCOVERY = 10.0
TOGETHER = 0.02
"""A colour and a depth image this close in time show one moment."""
_KEPT = 4


def spin_until(node: Any, condition: Callable[[], object], timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            return False
        node.executor.spin_once(timeout_sec=0.01)
    return True


def image_inbox(node: Any, topic: str) -> Inbox:
    """Reliable where the camera is, since best effort loses many large images."""
    publishers = node.get_publishers_info_by_topic(topic)
    reliable = publishers and all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers)
    return Inbox(node, Image, topic, _KEPT, QoSProfile(depth=_KEPT) if reliable else None)


class CameraFeed:
    """One camera's latest pair of images. Frames have the cell's size, or with `full_size` the camera's."""

    def __init__(self, node: Any, cell: Cell, camera: Camera, full_size: bool) -> None:
        self._camera, self._kinematics, topics = camera, Kinematics(cell), cell.topics_of(camera)
        self._infos = Inbox(node, CameraInfo, topics.info, 1)
        spin_until(node, lambda: all(map(node.count_publishers, (topics.color, topics.depth))), DISCOVERY)
        self._images: list[tuple[Inbox, deque[Any]]] = [
            (image_inbox(node, topic), deque(maxlen=2 * _KEPT)) for topic in (topics.color, topics.depth)
        ]
        self._width, self._size = None if full_size else camera.width, (0, 0)
        self._name = "the camera" if len(cell.all_cameras) == 1 else f"the camera {camera.name!r}"
        self._lens: Lens | None = None
        self._pair: tuple[Any, Any] | None = None
        self._frame: Frame | None = None
        self.time = -math.inf

    def read(self, joints: JointReadings) -> None:
        for inbox, kept in self._images:
            kept.extend(inbox.drain())
        # A wrist camera's pose is known only up to the latest joint reading.
        latest = joints.state().time if self._camera.on_wrist and not joints.missing else math.inf
        colors, depths = (
            [(seconds(image.header.stamp), image) for image in kept] for _, kept in self._images
        )
        for taken, depth in depths:
            if colors and self.time < taken <= latest:
                then, color = min(colors, key=lambda pair: abs(pair[0] - taken))
                if abs(then - taken) <= TOGETHER:
                    self._pair, self._frame, self.time = (color, depth), None, taken

    def frame(self, joints: JointReadings) -> Frame:
        if self._frame is None:
            assert self._pair and self._lens
            color, depth = color_of(self._pair[0]), depth_of(self._pair[1])
            if not color.shape[:2] == depth.shape == self._size:
                raise InputError(
                    f"The colour, depth and camera_info of {self._name} differ in size. Run `caprig doctor`."
                )
            pose = self._camera.pose(self._kinematics.gripper_pose(joints.positions_at(self.time)))
            self._frame = replace(self._lens.rectified(color, depth), T_base_camera=pose, time=self.time)
        return self._frame

    def lacking(self) -> str:
        for info in self._infos.drain():
            self._lens, self._size = lens_of(info, self._width), (info.height, info.width)
        return self._name if self._pair is None else f"{self._name}'s camera_info" * (self._lens is None)


class SensorSubscribers:
    """Times are those of the ROS clock."""

    def __init__(self, node: Any, cell: Cell, full_size: bool = False) -> None:
        self.joints, self._joint_inbox = JointReadings(cell), JointInbox(node, cell.live)
        self._feeds = [CameraFeed(node, cell, camera, full_size) for camera in cell.all_cameras]
        if not spin_until(node, lambda: not self._lacking(), DISCOVERY / 2):
            raise InputError(f"Nothing arrives from {self._lacking()}. Run `caprig doctor` with this cell.")

    @property
    def frame_time(self) -> float:
        """Of the camera that is furthest behind."""
        return min(feed.time for feed in self._feeds)

    def read_joints(self) -> None:
        for message in self._joint_inbox.drain():
            self.joints.take(message)

    def read_camera(self) -> None:
        for feed in self._feeds:
            feed.read(self.joints)

    def frame(self, camera: int = 0) -> Frame:
        return self._feeds[camera].frame(self.joints)

    def _lacking(self) -> str:
        self.read_joints()
        self.read_camera()
        lacking = [
            *(f"the joint {name}" for name in self.joints.missing),
            *(f.lacking() for f in self._feeds),
        ]
        return next(filter(None, lacking), "")
