"""The calls that a program can make, as validated data."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from caprig.monitors.conditions.terms import Condition, Coordinate, Direction, Name, Names, Place
from caprig.robot.geometry.transforms import Quat
from caprig.robot.io.documents import Record, explain
from caprig.skills.api.channel import Json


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


class Pick(Record):
    call: Literal["pick"]
    obj: Name
    grasp: Target | None


class PlaceHeld(Record):
    call: Literal["place"]
    place: Place
    yaw: Coordinate | None


class Put(Record):
    call: Literal["put"]
    obj: Name
    place: Place
    yaw: Coordinate | None


class Stack(Record):
    call: Literal["stack"]
    objs: Names
    base: Place | None


class LineUp(Record):
    call: Literal["line_up"]
    objs: Names
    direction: Direction


class Slide(Record):
    call: Literal["open_drawer", "close_drawer"]
    obj: Name


class Push(Record):
    call: Literal["push"]
    obj: Name
    place: Place


class StandUp(Record):
    call: Literal["stand_up"]
    obj: Name


class Insert(Record):
    call: Literal["insert"]
    obj: Name
    socket: Name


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


Contact = Push | StandUp | Insert
Query = Find | FindAll | Describe | Locate
Action = (
    Observe
    | Examine
    | Pick
    | PlaceHeld
    | Put
    | Stack
    | LineUp
    | Contact
    | Slide
    | Move
    | Close
    | Plain
    | Wait
    | Say
    | Refuse
)

_REQUEST: TypeAdapter[Query | Action] = TypeAdapter(Annotated[Query | Action, Field(discriminator="call")])


def parse_request(call: str, arguments: dict[str, Json]) -> Query | Action:
    """Raises ValueError, which the program sees at the line of its call."""
    try:
        return _REQUEST.validate_python({**arguments, "call": call})
    except ValidationError as error:
        raise ValueError(f"{call:.40}(): {explain(error.errors()[0], Record)}") from error
