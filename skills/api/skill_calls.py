"""The skills as programs call them. `make docs` writes this from their `SkillSpec`s."""

from collections.abc import Iterable

from caprig.skills.api import encoding
from caprig.skills.api.channel import ask
from caprig.skills.api.values import ObjectLike, Place, Pose


def pick(obj: ObjectLike, grasp: Pose | None = None) -> None:
    """Clear what lies on the object, grasp it and lift it. `grasp` is a pose for the fingertips."""
    ask("pick", obj=encoding.name_of(obj), grasp=encoding.optional_pose(grasp))


def place(place: Place, yaw: float | None = None, up: str | None = None) -> None:
    """Set the held object down at the place, turned to `yaw` and `up` if given, and check it is there."""
    ask(
        "place",
        place=encoding.encode_place(place),
        yaw=encoding.optional_number(yaw),
        up=encoding.optional_axis(up),
    )


def put(obj: ObjectLike, place: Place, yaw: float | None = None, up: str | None = None) -> None:
    """Pick and place, first clearing what lies on the object or on its target.

    `up` is the object's own axis that ends upwards, such as "+z", or "-z" for upside down.
    """
    ask(
        "put",
        obj=encoding.name_of(obj),
        place=encoding.encode_place(place),
        yaw=encoding.optional_number(yaw),
        up=encoding.optional_axis(up),
    )


def stack(objs: Iterable[ObjectLike], base: Place | ObjectLike | None = None) -> None:
    """Build one tower, first object lowest: where that object stands, or at the place or object `base`."""
    ask("stack", objs=encoding.names_of(objs), base=encoding.optional_base(base))


def line_up(objs: Iterable[ObjectLike], direction: str) -> None:
    """Put the objects in a "horizontal" line (left to right), "vertical" (top to bottom) or "diagonal"."""
    ask("line_up", objs=encoding.names_of(objs), direction=encoding.direction(direction))


def actuate(part: ObjectLike, to: float) -> None:
    """Move a door, drawer, lid, knob or button to a share of its travel: 0 is its zero, 1 its farther limit.

    The gripper must be empty. A part with a spring is checked while it is held, and then springs back.
    """
    ask("actuate", obj=encoding.name_of(part), to=encoding.optional_number(to))


def open_drawer(obj: ObjectLike) -> None:
    """Pull a drawer out, first clearing what is in its way. The gripper must be empty."""
    ask("open_drawer", obj=encoding.name_of(obj))


def close_drawer(obj: ObjectLike) -> None:
    """Push a drawer shut. The gripper must be empty."""
    ask("close_drawer", obj=encoding.name_of(obj))


def open_door(obj: ObjectLike) -> None:
    """Open a door or a lid, first clearing what is in its way. The gripper must be empty."""
    ask("open_door", obj=encoding.name_of(obj))


def close_door(obj: ObjectLike) -> None:
    """Shut a door or a lid. The gripper must be empty."""
    ask("close_door", obj=encoding.name_of(obj))


def push(obj: ObjectLike, place: Place) -> None:
    """Slide an object, such as one too wide to grasp, over the table to an `at` or `beside` place."""
    ask("push", obj=encoding.name_of(obj), place=encoding.encode_place(place))


def stand_up(obj: ObjectLike) -> None:
    """Stand an object upright, with its own z upwards, near where it lies."""
    ask("stand_up", obj=encoding.name_of(obj))


def insert(peg: ObjectLike, socket: ObjectLike) -> None:
    """Put a peg down a tight hole, found by touch. Then `is_at(peg, inside(socket))` holds."""
    ask("insert", obj=encoding.name_of(peg), socket=encoding.name_of(socket))


def pour(source: ObjectLike, into: ObjectLike) -> None:
    """Tip loose solids from one container into another, check that they are there, and set the first back."""
    ask("pour", obj=encoding.name_of(source), into=encoding.name_of(into))


def hang(obj: ObjectLike, on: ObjectLike) -> None:
    """Put a ring, a nut or a handle over a peg or a hook. Then `hanging(obj, on)` holds."""
    ask("hang", obj=encoding.name_of(obj), on=encoding.name_of(on))
