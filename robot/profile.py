"""An arm as data: a URDF, the limits that a URDF lacks, and a parallel gripper."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from caprig.robot.documents import FilePath, Record, Version, built_in_or_file, read_yaml
from caprig.robot.geometry import Vec3

Extents = tuple[PositiveFloat, PositiveFloat, PositiveFloat]

ARMS = Path(__file__).with_name("arms")


class Gripper(Record):
    """Its frame sits at `position` and `rpy` on `link`, with z along the fingers, which close along y."""

    link: str
    position: Vec3
    rpy: Vec3 = (0.0, 0.0, 0.0)
    mass: PositiveFloat
    palm: Extents
    """A box that starts at the gripper's frame."""
    finger: Extents
    """A box that starts where the palm ends."""
    tool_offset: PositiveFloat
    """From the gripper's frame to the tool frame, the point between the fingertips."""
    max_width: PositiveFloat
    speed: PositiveFloat
    force: PositiveFloat
    max_force: PositiveFloat

    @property
    def tip(self) -> float:
        """How far the fingers reach beyond the tool frame."""
        return self.palm[2] + self.finger[2] - self.tool_offset

    @property
    def throat(self) -> float:
        """The room between the tool frame and the palm."""
        return self.tool_offset - self.palm[2]


class ArmProfile(Record):
    version: Version = 1
    urdf: FilePath
    joints: Annotated[tuple[str, ...], Field(min_length=6)]
    home: tuple[float, ...]
    """A rest pose with the tool pointing down, clear of the camera's view."""
    max_velocity: tuple[PositiveFloat, ...]
    max_acceleration: tuple[PositiveFloat, ...]
    max_jerk: tuple[PositiveFloat, ...]
    gripper: Gripper

    @model_validator(mode="after")
    def _one_value_per_joint(self) -> Self:
        for key in ("home", "max_velocity", "max_acceleration", "max_jerk"):
            if len(getattr(self, key)) != len(self.joints):
                raise ValueError(f"{key} needs {len(self.joints)} values, one for each joint")
        return self


def load_arm(name: str, folder: Path = Path()) -> ArmProfile:
    """A built-in arm, or the profile at a path from `folder`."""
    return read_yaml(built_in_or_file(name, ARMS, "arm", folder), ArmProfile)
