"""The questions and the low-level commands of a program, as validated data. Skills declare their own."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from caprig.monitors.conditions.terms import Condition, Coordinate, Name, Place
from caprig.robot.geometry.transforms import Quat
from caprig.robot.io.documents import Record


def _rotation(quaternion: Quat) -> Quat:
    if not 0.1 < math.hypot(*quaternion) < 10:
        raise ValueError("it must have a length of about 1")
    return quaternion


Text = Annotated[str, AfterValidator(lambda text: text[:2000])]


class Target(Record):
    position: tuple[Coordinate, Coordinate, Coordinate]
    quaternion: Annotated[Quat, AfterValidator(_rotation)] | None

    def __str__(self) -> str:
        parts = filter(None, (self.position, self.quaternion))
        return " turned ".join(f"({', '.join(f'{value:.3f}' for value in part)})" for part in parts)


class Find(Record):
    call: Literal["find"]
    name: Name
    color: Name | None


class FindAll(Record):
    call: Literal["find_all"]
    kind: Name
    color: Name | None
    without: tuple[Name, ...]


class Describe(Record):
    call: Literal["describe"]
    obj: Name


class Locate(Record):
    call: Literal["locate"]
    place: Place


class Observe(Record):
    call: Literal["observe"]
    objs: tuple[Name, ...]


class Examine(Record):
    call: Literal["holds", "check"]
    condition: Condition


class Move(Record):
    call: Literal["move_to", "move_straight"]
    target: Target
    yaw: Coordinate | None
    speed: Annotated[float, Field(ge=0.001)] | None


class Close(Record):
    call: Literal["close_gripper"]
    force: float | None


class Plain(Record):
    call: Literal["open_gripper", "home"]


class Wait(Record):
    call: Literal["wait"]
    seconds: Annotated[float, Field(ge=0)]


class Say(Record):
    call: Literal["say"]
    text: Text


class Refuse(Record):
    call: Literal["refuse"]
    reason: Text


Query = Find | FindAll | Describe | Locate
Command = Observe | Examine | Move | Close | Plain | Wait | Say | Refuse
"""The actions that are no skill."""
