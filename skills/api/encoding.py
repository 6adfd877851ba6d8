"""Turning the arguments of a skill into plain data. It runs inside the sandbox."""

from caprig.monitors.conditions.directions import FREE_SPOT, LINES, SPOTS, spot_name
from caprig.skills.api.channel import Json
from caprig.skills.api.functions import at, on
from caprig.skills.api.values import (
    Object,
    ObjectLike,
    Place,
    Pose,
    choice,
    encode_place,
    encode_pose,
    name_of,
    names_of,
    optional_number,
)

__all__ = ["encode_place", "name_of", "names_of", "optional_number"]

AXES = ("+x", "-x", "+y", "-y", "+z", "-z")


def direction(word: str) -> str:
    return choice(word, LINES, "direction")


def optional_axis(word: str | None) -> str | None:
    if word is None:
        return None
    word = str(word).strip().lower()
    return choice(f"+{word}" if word in ("x", "y", "z") else word, AXES, "way up")


def optional_pose(pose: Pose | None) -> Json:
    return None if pose is None else encode_pose(pose)


def optional_base(base: Place | ObjectLike | None) -> Json:
    """A spot's name stands for that spot, and an object for its top."""
    if isinstance(base, str) and spot_name(base) in (*SPOTS, FREE_SPOT):
        base = at(base)
    elif isinstance(base, str | Object):
        base = on(base)
    return None if base is None else encode_place(base)
