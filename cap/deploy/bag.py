"""A rosbag2 recording in MCAP, of standard messages only. It needs no ROS."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

import cv2
import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer, WriterError
from rosbags.typesys import Stores, get_typestore

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, quaternion
from caprig.robot.interface import State
from caprig.robot.motion.trajectory import Trajectory

BASE, OPTICAL = "base", "camera"
INFO, WARNING, ERROR = 20, 30, 40
_NONE = np.empty(0)


class Bag:
    """Times count from `epoch`. Another thread writes, so that a slow disk holds up no monitor."""

    def __init__(self, folder: Path, joints: Sequence[str], epoch: float) -> None:
        self._joints, self._epoch, self._types = list(joints), epoch, get_typestore(Stores.ROS2_JAZZY)
        self._connections: dict[str, Any] = {}
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self.error: str | None = None
        """Why the recording is incomplete, if it is."""
        try:
            self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
            self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            self._writer.open()
        except (OSError, WriterError) as error:
            raise InputError(f"Cannot record to {folder}: {error}") from error

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._jobs.put(self._writer.close)
        self._jobs.put(None)
        self._thread.join()

    def state(self, state: State) -> None:
        efforts = _NONE if state.efforts is None else np.append(state.efforts, 0.0)
        values = np.append(state.positions, state.width), np.append(state.velocities, 0.0), efforts
        header = self._header(state.time)
        self._put(
            "/joint_states", state.time, "sensor_msgs/JointState", header, [*self._joints, "width"], *values
        )

    def frame(self, frame: Frame) -> None:
        self._jobs.put(lambda: self._write_frame(frame))
        if frame.T_base_camera is not None:
            self.poses(frame.time, {OPTICAL: frame.T_base_camera})

    def poses(self, time: float, poses: Mapping[str, Array]) -> None:
        def stamped(name: str, T: Array) -> Any:
            shift, turn = self._new("geometry_msgs/Vector3", *T[:3, 3]), quaternion(T[:3, :3])
            pose = self._new("geometry_msgs/Transform", shift, self._new("geometry_msgs/Quaternion", *turn))
            return self._new(
                "geometry_msgs/TransformStamped", self._header(time), name.replace(" ", "_"), pose
            )

        self._put("/tf", time, "tf2_msgs/TFMessage", [stamped(name, T) for name, T in poses.items()])

    def plan(self, time: float, trajectory: Trajectory) -> None:
        points = [
            self._new("trajectory_msgs/JointTrajectoryPoint", q, v, _NONE, _NONE, self._time(t, "Duration"))
            for t, q, v in zip(trajectory.times, trajectory.positions, trajectory.velocities, strict=True)
        ]
        self._put(
            "/caprig/plan", time, "trajectory_msgs/JointTrajectory", self._header(time), self._joints, points
        )

    def log(self, time: float, level: int, source: str, text: str, line: int | None = None) -> None:
        text = text.encode(errors="replace").decode()
        stamp = self._time(self._epoch + time)
        self._put(
            "/caprig/log", time, "rcl_interfaces/Log", stamp, level, source, text, "policy.py", "", line or 0
        )

    def _write_frame(self, frame: Frame) -> None:
        header, optics, (height, width) = (
            self._header(frame.time, OPTICAL),
            frame.intrinsics,
            frame.depth.shape,
        )
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(frame.color, cv2.COLOR_RGB2BGR))[1].ravel()
        self._write(
            "/camera/color/compressed", frame.time, "sensor_msgs/CompressedImage", header, "jpeg", jpeg
        )
        depth = np.rint(frame.depth * 1000).clip(0, 65535).astype("<u2").view(np.uint8).ravel()
        self._write(
            "/camera/depth",
            frame.time,
            "sensor_msgs/Image",
            header,
            height,
            width,
            "16UC1",
            0,
            2 * width,
            depth,
        )
        K = np.array([[optics.fx, 0, optics.cx], [0, optics.fy, optics.cy], [0, 0, 1]])
        lens = "plumb_bob", np.zeros(5), K.ravel(), np.eye(3).ravel(), np.pad(K, ((0, 0), (0, 1))).ravel()
        whole = self._new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        self._write(
            "/camera/camera_info",
            frame.time,
            "sensor_msgs/CameraInfo",
            header,
            height,
            width,
            *lens,
            0,
            0,
            whole,
        )

    def _put(self, topic: str, time: float, kind: str, *fields: object) -> None:
        self._jobs.put(lambda: self._write(topic, time, kind, *fields))

    def _write(self, topic: str, time: float, kind: str, *fields: object) -> None:
        message = self._new(kind, *fields)
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, message.__msgtype__, typestore=self._types
            )
        data = self._types.serialize_cdr(message, message.__msgtype__)
        self._writer.write(self._connections[topic], round((self._epoch + time) * 1e9), data)

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            except OSError as error:
                self.error = error.strerror or str(error)

    def _new(self, kind: str, *fields: object) -> Any:
        build: Any = self._types.types[kind.replace("/", "/msg/")]
        return build(*fields)

    def _time(self, seconds: float, kind: str = "Time") -> Any:
        return self._new(f"builtin_interfaces/{kind}", *divmod(round(seconds * 1e9), 10**9))

    def _header(self, time: float, frame: str = BASE) -> Any:
        return self._new("std_msgs/Header", self._time(self._epoch + time), frame)
