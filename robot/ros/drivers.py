"""The `drivers` of a cell file: the ROS names and conventions of its arm, gripper and camera."""

import re
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from caprig.robot.geometry.transforms import Vec2
from caprig.robot.io.documents import Record
from caprig.robot.io.units import InMetres


def _ros_name(name: str) -> str:
    if not re.fullmatch(r"(/?[A-Za-z_][A-Za-z0-9_]*)(/[A-Za-z_][A-Za-z0-9_]*)*", name):
        raise ValueError(f"{name!r:.80} is not a ROS name, such as /joint_states")
    return "/" + name.removeprefix("/")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


RosName = Annotated[str, AfterValidator(_ros_name)]


class GripperDriver(Record):
    action: RosName
    type: Literal["GripperCommand", "ParallelGripperCommand"] = "GripperCommand"
    joint: str
    joint_states: RosName | None = None
    """Where that joint is read, if not with the arm's."""
    widths: Annotated[tuple[tuple[float, Annotated[float, InMetres]], ...], Field(min_length=2)]
    """Pairs of that joint's position and the width between the fingers there."""
    grasp_tolerance: Annotated[PositiveFloat, InMetres] | None = None
    """For a driver that aborts a grasp which ends further than this from the width that was asked."""

    @field_validator("widths")
    @classmethod
    def _monotonic(cls, widths: tuple[Vec2, ...]) -> tuple[Vec2, ...]:
        ordered = tuple(sorted(widths))
        steps = np.diff(ordered, axis=0)
        if not (steps[:, 0] > 0).all() or not ((steps[:, 1] > 0).all() or (steps[:, 1] < 0).all()):
            raise ValueError("give [position, width] pairs in which the width only rises, or only falls")
        return ordered

    def width_at(self, position: float) -> float:
        return float(np.interp(position, *np.transpose(self.widths)))

    @property
    def stroke(self) -> Vec2:
        """The joint's least and greatest position."""
        return self.widths[0][0], self.widths[-1][0]

    def position_for(self, width: float) -> float:
        positions, widths = np.transpose(sorted(self.widths, key=lambda pair: pair[1]))
        return float(np.interp(width, widths, positions))


class CameraDriver(Record):
    color: RosName
    depth: RosName
    """Aligned to the colour image."""
    info: RosName


class Drivers(Record):
    joint_states: Annotated[tuple[RosName, ...], BeforeValidator(_listed), Field(min_length=1)]
    """Between them, these topics have the arm's joints."""
    controller: RosName
    """Its FollowJointTrajectory action."""
    joints: tuple[str, ...] | None = None
    """The drivers' names for the profile's joints, if they differ."""
    efforts: Literal["torque", "ignored"] = "torque"
    speed_slider: RosName | None = None
    """A Float64 topic with the percentage by which the controller slows its trajectories."""
    gripper: GripperDriver
    camera: CameraDriver | None = None
    cameras: dict[str, CameraDriver] = Field(default_factory=dict)
    """In place of `camera`, by the names of the cell's cameras."""

    @model_validator(mode="after")
    def _has_a_camera(self) -> Self:
        if bool(self.camera) == bool(self.cameras):
            raise ValueError("give the topics of the camera, or of the cameras by name")
        return self

    @property
    def first_camera(self) -> CameraDriver:
        return self.camera or next(iter(self.cameras.values()))

    def __hash__(self) -> int:
        return hash((self.controller, self.camera, *self.cameras.values()))

    @property
    def controller_node(self) -> str:
        return self.controller.rsplit("/", 1)[0]

    @property
    def controller_state(self) -> str:
        return f"{self.controller_node}/controller_state"

    @property
    def controller_parameters(self) -> str:
        return f"{self.controller_node}/get_parameters"

    @property
    def gripper_states(self) -> tuple[str, ...]:
        return (self.gripper.joint_states,) if self.gripper.joint_states else self.joint_states
