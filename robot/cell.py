"""A cell: the arm, its camera, the fixed geometry round it and the limits that the gate enforces."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, PositiveFloat, ValidationInfo, field_validator, model_validator

from caprig.robot.camera import Intrinsics
from caprig.robot.documents import Record, Version, read_yaml
from caprig.robot.geometry import Array, Vec2, Vec3, looking_at, rotation_z, transform
from caprig.robot.profile import ArmProfile, Extents, load_arm
from caprig.robot.shapes import Solid


def _ascending(interval: Vec2) -> Vec2:
    if interval[0] > interval[1]:
        raise ValueError(f"the lower end comes first, so {list(interval)} is empty")
    return interval


Interval = Annotated[Vec2, AfterValidator(_ascending)]


class Area(Record):
    """A rectangle on the table."""

    x: Interval
    y: Interval

    @property
    def centre(self) -> Array:
        return np.array([sum(self.x) / 2, sum(self.y) / 2])

    @property
    def half(self) -> Array:
        return np.array([(high - low) / 2 for low, high in (self.x, self.y)])


class Volume(Area):
    z: Interval

    def room(self, points: Array) -> Array:
        """How far points (n, 3) are from its nearest face; negative outside."""
        low, high = np.array([self.x, self.y, self.z]).T
        room: Array = np.minimum(points - low, high - points).min(axis=1)
        return room


class Box(Record):
    name: str
    size: Extents
    position: Vec3
    yaw: float = 0.0

    @property
    def solid(self) -> Solid:
        return Solid("box", self.size, transform(self.position, rotation_z(self.yaw)))


class Camera(Record):
    position: Vec3
    look_at: Vec3
    width: Annotated[int, Field(ge=64, le=1920)]
    height: Annotated[int, Field(ge=48, le=1080)]
    focal_length: PositiveFloat
    """In pixels."""

    @model_validator(mode="after")
    def _has_a_level_axis(self) -> Self:
        if self.position[:2] == self.look_at[:2]:
            raise ValueError("look_at must not be straight below position: move one by a millimetre")
        return self

    @property
    def intrinsics(self) -> Intrinsics:
        focal = self.focal_length
        return Intrinsics(self.width, self.height, focal, focal, (self.width - 1) / 2, (self.height - 1) / 2)

    @property
    def T_base_camera(self) -> Array:
        return looking_at(self.position, self.look_at)


class Cell(Record):
    """The table top is the plane z = 0."""

    version: Version = 1
    arm: ArmProfile
    camera: Camera
    work_area: Area
    """In reach and in view. Random layouts, corners and sides refer to it."""
    workspace: Volume
    """The tool frame never leaves it."""
    max_tool_speed: PositiveFloat
    fixed: tuple[Box, ...] = ()
    keep_out: tuple[Box, ...] = ()

    @field_validator("arm", mode="before")
    @classmethod
    def _by_name(cls, arm: Any, info: ValidationInfo) -> Any:
        return load_arm(arm, info.context or Path()) if isinstance(arm, str) else arm


def load_cell(path: Path) -> Cell:
    return read_yaml(path, Cell)


@cache
def built_in_cell() -> Cell:
    return load_cell(Path(__file__).with_name("cells") / "built_in.yaml")
