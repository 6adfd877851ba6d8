"""The program API, but for the skills, whose `SkillSpec`s give `skill_calls`.

The sandbox runs these functions; the type checker's stub, the model's reference and the docs page are
derived from their signatures and docstrings. The host validates every call again.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, cast

import numpy as np

from caprig.monitors.conditions.directions import FREE_SPOT, LINES, SIDES, SPOTS, spot_name
from caprig.skills.api.channel import Json, ask
from caprig.skills.api.postconditions import Skill, promise_of
from caprig.skills.api.values import (
    Condition,
    Function,
    Object,
    ObjectLike,
    Place,
    Pose,
    Vector,
    built_in,
    choice,
    encode,
    encode_place,
    encode_pose,
    name_of,
    names_of,
    numbers,
    optional_number,
    sequence,
)


def find(name: str, color: str | None = None) -> Object:
    """The one object with this name or kind. None or several is an error that lists what is seen."""
    return Object(**ask("find", name=name, color=color))


def find_all(
    kind: str, color: str | None = None, without: ObjectLike | Iterable[ObjectLike] | None = None
) -> list[Object]:
    """Every object of a kind ("object" is any kind), from left to right, except those in `without`."""
    left_out = [without] if isinstance(without, str | Object) else list(without or [])
    found = ask("find_all", kind=kind, color=color, without=[_words(obj) for obj in left_out])
    return [Object(**fields) for fields in found]


def nearest(objs: Iterable[ObjectLike], to: ObjectLike | Place | Pose | Vector) -> Object:
    """The object nearest, seen from above, to another object, a place or a point."""
    return _by_distance(objs, to)[0]


def farthest(objs: Iterable[ObjectLike], to: ObjectLike | Place | Pose | Vector) -> Object:
    """The object farthest, seen from above, from another object, a place or a point."""
    return _by_distance(objs, to)[-1]


def smallest(objs: Iterable[ObjectLike]) -> Object:
    """The object with the smallest bounding box."""
    return min(_handles(objs), key=lambda obj: float(obj.size.prod()))


def largest(objs: Iterable[ObjectLike]) -> Object:
    """The object with the largest bounding box."""
    return max(_handles(objs), key=lambda obj: float(obj.size.prod()))


def nth(objs: Iterable[ObjectLike], n: int, side: str) -> Object:
    """The nth object, counting from 1, from a side: "left", "right", "top" (or "far"), "bottom" ("near")."""
    towards = SIDES[choice(side, SIDES, "side")]
    ordered = sorted(_handles(objs), key=lambda obj: -float(obj.position[:2] @ towards))
    if not 1 <= n <= len(ordered):
        raise ValueError(f"n counts from 1 and there are {len(ordered)} objects, so it cannot be {n}")
    return ordered[n - 1]


def on(obj: ObjectLike) -> Place:
    """Resting on an object's top face."""
    return Place({"relation": "on", "target": name_of(obj)})


def inside(obj: ObjectLike) -> Place:
    """In a bowl, tray, drawer or cupboard, on its floor or on its other contents."""
    return Place({"relation": "inside", "target": name_of(obj)})


def beside(obj: ObjectLike, side: str, gap: float = 0.03) -> Place:
    """On the table, `gap` metres clear of an object, on its "left", "right", "top" or "bottom" side."""
    side = choice(side, SIDES, "side")
    return Place({"relation": "beside", "target": name_of(obj), "side": side, "gap": float(gap)})


def at(where: str | Vector) -> Place:
    """On the table: at (x, y), or at "center", "free spot", a side or a corner.

    Sides are "left side", "right side", "top side" and "bottom side". Corners are "top left corner",
    "top right corner", "bottom left corner" and "bottom right corner".
    """
    if isinstance(where, str):
        return Place({"relation": "at", "where": choice(spot_name(where), [*SPOTS, FREE_SPOT], "spot")})
    return Place({"relation": "at", "where": numbers(where, 2, "a point on the table, (x, y),")})


def is_at(obj: ObjectLike, place: Place, tol: float | None = None) -> Condition:
    """The object is released and at rest at the place. `tol`, in metres, replaces the default tolerance."""
    return built_in("is_at", obj=name_of(obj), place=encode_place(place), tol=optional_number(tol))


def holding(obj: ObjectLike) -> Condition:
    """The gripper holds the object."""
    return built_in("holding", obj=name_of(obj))


def upright(obj: ObjectLike) -> Condition:
    """The object's own z axis is within 10 degrees of vertical."""
    return built_in("upright", obj=name_of(obj))


def is_open(obj: ObjectLike) -> Condition:
    """The drawer, door or lid is open by at least three quarters of its travel."""
    return built_in("is_open", obj=name_of(obj))


def is_closed(obj: ObjectLike) -> Condition:
    """The drawer, door or lid is within 8 mm of shut."""
    return built_in("is_closed", obj=name_of(obj))


def is_actuated(part: ObjectLike, to: float, tol: float | None = None) -> Condition:
    """The part is at the share `to` of its travel, within the share `tol`: by default a tenth, or 5 mm."""
    return built_in("is_actuated", obj=name_of(part), to=float(to), tol=optional_number(tol))


def hanging(obj: ObjectLike, on: ObjectLike) -> Condition:
    """The object is released and at rest, with `on` through its hole or handle."""
    return built_in("is_at", obj=name_of(obj), place={"relation": "hung", "target": name_of(on)}, tol=None)


def stacked(objs: Iterable[ObjectLike]) -> Condition:
    """The objects form one tower, in any order."""
    return built_in("stacked", objs=names_of(objs))


def lined_up(objs: Iterable[ObjectLike], direction: str) -> Condition:
    """The objects stand in a line: "horizontal" (along y), "vertical" (along x) or "diagonal"."""
    return built_in("lined_up", objs=names_of(objs), direction=choice(direction, LINES, "direction"))


def untouched(obj: ObjectLike) -> Condition:
    """In the whole episode, the object is never grasped, pushed or moved. Things may be set on it."""
    return built_in("untouched", obj=name_of(obj))


def in_order(*conditions: Condition) -> Condition:
    """Each condition last came true after the one before it."""
    return sequence(conditions)


def check(condition: Condition) -> None:
    """A checkpoint: look, and stop the program unless the condition is seen to hold."""
    ask("check", condition=encode(condition))


def move_to(target: Pose | Vector, yaw: float | None = None, speed: float | None = None) -> None:
    """Move the point between the fingertips, round obstacles, to a Pose or to (x, y, z) pointing down.

    `yaw` turns the hand; at yaw 0 the fingers close along y. `speed` is in m/s.
    """
    ask("move_to", target=_target(target), yaw=optional_number(yaw), speed=optional_number(speed))


def move_straight(target: Pose | Vector, yaw: float | None = None, speed: float | None = None) -> None:
    """Like `move_to`, but in a straight line, and it may touch loose objects."""
    ask("move_straight", target=_target(target), yaw=optional_number(yaw), speed=optional_number(speed))


def open_gripper() -> None:
    """Open the fingers, letting go of what they hold."""
    ask("open_gripper")


def close_gripper(force: float | None = None) -> None:
    """Close the fingers with `force` newtons. The belief notes what they caught."""
    ask("close_gripper", force=optional_number(force))


def home() -> None:
    """Move the arm to its rest pose, clear of the camera's view."""
    ask("home")


def wait(seconds: float) -> None:
    """Stay still."""
    ask("wait", seconds=float(seconds))


def say(text: object) -> None:
    """Tell the user something."""
    ask("say", text=str(text))


def refuse(reason: str) -> NoReturn:
    """End the program because the instruction is impossible or ambiguous."""
    ask("refuse", reason=str(reason))
    raise SystemExit(1)


def skill(ensures: Callable[..., object] | Sequence[Callable[..., object]]) -> Callable[[Function], Function]:
    """Marks a typed, documented function as a new skill: `@skill(ensures=lambda obj: upright(obj))`.

    `ensures` takes the skill's arguments and gives a condition or a list of them. Like a goal, it is
    evaluated before the skill moves anything; its conditions are a checkpoint after every call.
    """
    return lambda function: cast(Any, Skill(function, ensures))


def promised(function: Callable[..., object], /, *args: object, **kwargs: object) -> Condition:
    """What a skill ensures for these arguments, without running it."""
    return promise_of(function, args, kwargs)


def _words(obj: ObjectLike) -> str:
    return obj if isinstance(obj, str) else name_of(obj)


def _target(target: Pose | Vector) -> Json:
    if isinstance(target, Pose):
        return encode_pose(target)
    return {"position": numbers(target, 3, "a target, (x, y, z),"), "quaternion": None}


def _handle(obj: ObjectLike) -> Object:
    return obj if isinstance(obj, Object) else find(name_of(obj))


def _handles(objs: Iterable[ObjectLike]) -> list[Object]:
    if isinstance(objs, str | Object):
        raise TypeError(f"expected a list of objects, not {objs!r}; find_all() gives all of a kind")
    handles = [_handle(obj) for obj in objs]
    if not handles:
        raise ValueError("there are no objects to choose from")
    return handles


def _by_distance(objs: Iterable[ObjectLike], to: ObjectLike | Place | Pose | Vector) -> list[Object]:
    handles = _handles(objs)
    if isinstance(to, str) and spot_name(to) in SPOTS:
        to = at(to)
    if isinstance(to, str | Object):
        reference = _handle(to)
        handles = _handles(obj for obj in handles if obj != reference)
        point = list(reference.position[:2])
    elif isinstance(to, Place):
        point = ask("locate", place=encode_place(to))
    else:
        point = numbers((to.position if isinstance(to, Pose) else to)[:2], 2, "a point")
    return sorted(handles, key=lambda obj: float(np.linalg.norm(obj.position[:2] - point)))
