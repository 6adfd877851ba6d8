"""A cell's camera: its image, and where it is mounted."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from caprig.robot.geometry.camera import Intrinsics
from caprig.robot.geometry.transforms import Array, Quat, looking_at, rotation_from_quaternion, transform
from caprig.robot.io.documents import Record
from caprig.robot.io.units import InMetres, Point
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

_HOUSING = (0.09, 0.025, 0.025)
"""That of a RealSense D435."""


class Camera(Record):
    """Posed in the base frame or, on the wrist, in the gripper's frame."""

    name: Annotated[str, Field(min_length=1, max_length=40)] = "camera"
    mount: Literal["fixed", "wrist"] = "fixed"
    position: Point
    look_at: Point | None = None
    quaternion: Quat | None = None
    """Of the optical frame."""
    width: Annotated[int, Field(ge=64, le=1920)]
    height: Annotated[int, Field(ge=48, le=1080)]
    focal_length: PositiveFloat
    """In pixels."""
    noiseless: bool = False
    """A simulator's, whose picture of a still scene never changes. Only its stamps can show it frozen."""
    look_from: Point | None = None
    """Where a wrist camera's lens goes to survey the table, in the base frame. None works it out."""
    clear_height: Annotated[float, Field(ge=0.05, le=1), InMetres] = 0.25
    """Nothing loose is taller than this, so a wrist camera may be carried above it before it has looked."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.look_at is None) == (self.quaternion is None):
            raise ValueError("give either look_at or quaternion")
        if self.look_at and self.position[:2] == self.look_at[:2]:
            raise ValueError("look_at must not be straight below position: move one by a millimetre")
        if self.quaternion and abs(np.linalg.norm(self.quaternion) - 1) > 0.01:
            raise ValueError("quaternion must be x, y, z, w with a length of 1")
        if self.focal_length < self.width / 10:
            raise ValueError(f"focal_length is in pixels, not millimetres, so not {self.focal_length:g}")
        if self.look_from and not self.on_wrist:
            raise ValueError("look_from is for a camera with mount: wrist")
        if self.look_from and self.look_from[2] <= self.clear_height:
            raise ValueError(f"look_from must be above the clear_height of {self.clear_height:g} m")
        return self

    @property
    def on_wrist(self) -> bool:
        return self.mount == "wrist"

    @property
    def intrinsics(self) -> Intrinsics:
        focal = self.focal_length
        return Intrinsics(self.width, self.height, focal, focal, (self.width - 1) / 2, (self.height - 1) / 2)

    @property
    def T_mount_camera(self) -> Array:
        if self.quaternion:
            return transform(self.position, rotation_from_quaternion(self.quaternion))
        assert self.look_at
        return looking_at(self.position, self.look_at)

    @property
    def T_base_camera(self) -> Array:
        if self.on_wrist:
            raise ValueError("a wrist camera's pose depends on the arm's")
        return self.T_mount_camera

    @property
    def housing(self) -> Solid:
        """Just behind the lens, in the mount's frame."""
        return Solid(Box(_HOUSING), self.T_mount_camera @ transform((0, 0, -_HOUSING[2] / 2 - 0.002)))

    def pose(self, T_base_gripper: Array) -> Array:
        """In the base frame."""
        return T_base_gripper @ self.T_mount_camera if self.on_wrist else self.T_mount_camera
