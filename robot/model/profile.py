"""An arm as data: a URDF, the limits that a URDF lacks, and a parallel gripper."""

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat, ValidationInfo, field_validator, model_validator

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import rotation_from_rpy, transform
from caprig.robot.io.documents import FilePath, Record, Version, built_in_or_file, read_yaml
from caprig.robot.io.units import Angles, GripperExtents, GripperLength, InRadians, Mass, Point, Speed
from caprig.robot.model.chain import Chain
from caprig.robot.model.dynamics import Servo, SpeedNearLimits
from caprig.robot.model.urdf import read_urdf

_Limits = Annotated[tuple[PositiveFloat, ...], Field(validate_default=True)]

ARMS = Path(__file__).parents[1] / "arms"
GRIPPERS = ARMS / "grippers"
_FEWEST_JOINTS = 6
_GENTLE = {"max_acceleration": 4.0, "max_jerk": 200.0}
"""For a profile that gives none: well under those of every built-in arm."""
_FLANGES = ("tool0", "flange")
"""What ROS-Industrial calls the link for a tool."""
_MOST_TILT = math.radians(45)


class GripperModel(Record):
    mass: Mass
    palm: GripperExtents
    """A box that starts at the gripper's frame."""
    finger: GripperExtents
    """A box that starts where the palm ends."""
    tool_offset: GripperLength
    """From the gripper's frame to the tool frame, the point between the fingertips."""
    max_width: GripperLength
    speed: Speed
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


class Gripper(GripperModel):
    """Its frame sits at `position` and `rpy` on `link`, with z along the fingers, which close along y."""

    link: str
    position: Point = (0.0, 0.0, 0.0)
    rpy: Angles = (0.0, 0.0, 0.0)
    model: str | None = Field(default=None, exclude=True)
    """A built-in gripper, or a file, that gives the values which are left out."""

    @model_validator(mode="before")
    @classmethod
    def _from_model(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict) or not isinstance(name := given.get("model"), str):
            return given
        path = built_in_or_file(name, GRIPPERS, "gripper", info.context or Path())
        return read_yaml(path, GripperModel).model_dump() | given | {"model": None}


class ArmProfile(Record):
    version: Version = 1
    urdf: FilePath
    gripper: Gripper
    joints: Annotated[tuple[str, ...], Field(validate_default=True)] = ()
    home: Annotated[tuple[float, ...], InRadians]
    """A rest pose with the tool pointing down, clear of the camera's view."""
    max_velocity: _Limits = ()
    max_acceleration: _Limits = ()
    max_jerk: _Limits = ()
    max_turn_speed: PositiveFloat | None = None
    """Of the hand, in rad/s. Plans keep to it."""
    speed_near_limits: SpeedNearLimits | None = None
    friction: tuple[NonNegativeFloat, ...] = ()
    """Of each joint, in Nm. By default a share of its effort limit."""
    servo: Servo = Servo()

    def chain(self) -> Chain:
        return Chain(self.urdf, self.gripper.link)

    @field_validator("joints")
    @classmethod
    def _those_of_the_urdf(cls, given: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if (chain := _chain_so_far(info)) is None:
            return given
        names, link = tuple(joint.name for joint in chain.joints), info.data["gripper"].link
        if len(names) < _FEWEST_JOINTS:
            raise ValueError(
                f"an arm needs {_FEWEST_JOINTS} or more, and {len(names)} lead to the link {link!r}"
            )
        if given and given != names:
            raise ValueError(f"the joints must be those of the URDF up to {link!r}: {', '.join(names)}")
        return names

    @field_validator("max_velocity", "max_acceleration", "max_jerk", mode="before")
    @classmethod
    def _one_for_all_or_default(cls, given: Any, info: ValidationInfo) -> Any:
        if given == () and info.field_name in _GENTLE:
            given = _GENTLE[info.field_name]
        elif given == () and (chain := _chain_so_far(info)):
            if missing := [joint.name for joint in chain.joints if not joint.velocity]:
                raise ValueError(f"it must be given here, since the URDF has none for {missing[0]}")
            given = [joint.velocity for joint in chain.joints]
        return [given] * len(info.data.get("joints", ())) if isinstance(given, str | int | float) else given

    @field_validator("home", "max_velocity", "max_acceleration", "max_jerk")
    @classmethod
    def _one_value_per_joint(cls, values: tuple[float, ...], info: ValidationInfo) -> tuple[float, ...]:
        if len(values) != (count := len(info.data.get("joints", values))):
            raise ValueError(f"{info.field_name} needs {count} values, one for each joint")
        return values

    @field_validator("friction", "servo", "speed_near_limits")
    @classmethod
    def _none_or_one_per_joint(cls, given: Any, info: ValidationInfo) -> Any:
        require_one_per_joint(given if isinstance(given, Record) else [(info.field_name, given)], info.data)
        return given

    @field_validator("home")
    @classmethod
    def _in_limits_and_pointing_down(cls, home: tuple[float, ...], info: ValidationInfo) -> tuple[float, ...]:
        if "joints" not in info.data or (chain := _chain_so_far(info)) is None:
            return home
        for joint, angle in zip(chain.joints, home, strict=True):
            lower, upper = joint.limits if joint.kind == "revolute" else (-2 * math.pi, 2 * math.pi)
            if not lower <= angle <= upper:
                raise ValueError(
                    f"{joint.name} goes from {lower:.4g} to {upper:.4g} radians, not to {angle:g}"
                )
        T_base_gripper = chain.tip_pose(home) @ transform(
            rotation=rotation_from_rpy(info.data["gripper"].rpy)
        )
        if (tilt := math.acos(max(-1.0, min(1.0, -T_base_gripper[2, 2])))) > _MOST_TILT:
            raise ValueError(
                f"the gripper's z must point down, and is {math.degrees(tilt):.0f} degrees off. "
                "Change home, or the gripper's rpy"
            )
        return home


def require_one_per_joint(fields: Iterable[tuple[str | None, Any]], arm: Mapping[str, Any]) -> None:
    for name, values in fields:
        if isinstance(values, tuple) and values and len(values) != (count := len(arm.get("joints", values))):
            raise ValueError(f"{name} needs {count} values, one for each joint")


def _chain_so_far(info: ValidationInfo) -> Chain | None:
    """None where the keys that it needs were refused."""
    return (
        Chain(info.data["urdf"], info.data["gripper"].link) if {"urdf", "gripper"} <= set(info.data) else None
    )


def load_arm(name: str, folder: Path = Path()) -> ArmProfile:
    """A built-in arm, or the profile at a path from `folder`."""
    path = built_in_or_file(name, ARMS, "arm", folder)
    if path.suffix.lower() in (".urdf", ".xacro", ".xml"):
        raise InputError(_what_a_urdf_lacks(path))
    return read_yaml(path, ArmProfile)


def _what_a_urdf_lacks(path: Path) -> str:
    """With a profile to start from, whose link is the last that the arm's joints turn."""
    chains = []
    for link in read_urdf(path).links:
        with suppress(InputError):
            chains.append((len(Chain(path, link).joints), link))
    count, link = max(chains, key=lambda chain: (chain[0], chain[1] in _FLANGES), default=(0, "LINK"))
    grippers = ", ".join(sorted(file.stem for file in GRIPPERS.glob("*.yaml")))
    return (
        f"{path} is a URDF, which names no gripper and no rest pose. Save these lines beside it as arm.yaml, "
        "and give that file in its place:\n"
        f"  urdf: {json.dumps(path.name)}\n"
        f"  gripper: {{model: robotiq_2f85, link: {link}}}  # or any of: {grippers}\n"
        f"  home: [...]  # {count} angles in radians, with the tool pointing down"
    )
