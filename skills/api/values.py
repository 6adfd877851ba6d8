"""The values that programs hold. They run inside the sandbox, so the host trusts none of them."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from caprig.robot.errors import suggest
from caprig.robot.geometry.transforms import rotation_from_quaternion, yaw_of
from caprig.skills.api.channel import Json, ask
from caprig.skills.api.perturbation import across_errors, pose_of

Vector = Sequence[float] | NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., object])


def numbers(values: Any, count: int, what: str) -> list[float]:
    """`values` as a list of `count` finite floats."""
    try:
        floats = [] if isinstance(values, str) else [float(value) for value in values]
    except (TypeError, ValueError):
        floats = []
    if len(floats) != count or not all(map(math.isfinite, floats)):
        raise ValueError(f"{what} must be {count} finite numbers, not {values!r}")
    return floats


def optional_number(number: float | None) -> float | None:
    return None if number is None else float(number)


def choice(word: str, choices: Iterable[str], what: str) -> str:
    word = str(word).strip().lower()
    if word not in choices:
        raise ValueError(f"{word!r} is not a {what}. {suggest(word, choices)}")
    return word


class Pose:
    """A position in metres and a quaternion (x, y, z, w) in the arm's base frame. The default points down."""

    position: NDArray[np.float64]
    quaternion: NDArray[np.float64]

    def __init__(self, position: Vector, quaternion: Vector = (1.0, 0.0, 0.0, 0.0)) -> None:
        self.position = np.array(numbers(position, 3, "a position"))
        self.quaternion = np.array(numbers(quaternion, 4, "a quaternion"))

    @property
    def yaw(self) -> float:
        """Its heading about the vertical."""
        return yaw_of(rotation_from_quaternion(self.quaternion))

    def __repr__(self) -> str:
        return f"Pose({self.position.round(4).tolist()}, {self.quaternion.round(4).tolist()})"


class Place:
    """Where an object can be put. Made by `on`, `inside`, `beside` and `at`, or taken from `.slots`."""

    def __init__(self, data: dict[str, Json]) -> None:
        self._data = data

    @property
    def point(self) -> NDArray[np.float64]:
        """Where it is on the table, (x, y)."""
        return np.array(ask("locate", place=self._data))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and self._data == other._data

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        relation, *details = self._data.values()
        return f"{relation}({', '.join(map(repr, details))})"


class Object:
    """A handle that keeps its identity. Each read of its pose or size gives the latest belief."""

    name: str
    kind: str
    color: str

    def __init__(self, name: str, kind: str, color: str) -> None:
        self.name, self.kind, self.color = name, kind, color

    @property
    def pose(self) -> Pose:
        """The pose of its centre."""
        return Pose(*pose_of(self.name))

    @property
    def position(self) -> NDArray[np.float64]:
        """Its centre (x, y, z)."""
        return self.pose.position

    @property
    def yaw(self) -> float:
        """Its heading about the vertical."""
        return self.pose.yaw

    @property
    def size(self) -> NDArray[np.float64]:
        """Its full extents along its own axes."""
        return np.array(ask("describe", obj=self.name)["size"])

    @property
    def slots(self) -> dict[str, Place]:
        """A tray's slots, or an MJCF file's box sites, by name, as places that follow the object."""
        owners = ask("describe", obj=self.name)["slots"]
        return {name: Place({"relation": "slot", "target": owners[name], "slot": name}) for name in owners}

    @property
    def parts(self) -> dict[str, "Object"]:
        """Its doors, drawers, knobs and other bodies with a joint, by their names in its file."""
        return {name: Object(**fields) for name, fields in ask("describe", obj=self.name)["parts"].items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Object) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<{self.name}>"


ObjectLike = Object | str


class Condition:
    """Something that holds or not. Combine with `&`, `|` and `~`; `if condition:` looks at the scene.

    Define your own from objects' poses, naming the objects that must be in view:
    `Condition("a is left of b", lambda: a.position[1] > b.position[1], [a, b])`.
    """

    def __init__(self, description: str, test: Callable[[], object], objs: Iterable[ObjectLike]) -> None:
        names = names_of(objs)
        self._description = str(description)
        self._observed = names

        def encoded() -> Json:
            holds, read = across_errors(test)
            objs = list(dict.fromkeys([*names, *read]))
            return {"test": "custom", "description": self._description, "objs": objs, "holds": holds}

        self._encode: Callable[[], Json] = encoded

    def __and__(self, other: "Condition") -> "Condition":
        return combine("all", [self, other])

    def __or__(self, other: "Condition") -> "Condition":
        return combine("any", [self, other])

    def __invert__(self) -> "Condition":
        return combine("not", [self])

    def __bool__(self) -> bool:
        return bool(ask("holds", condition=encode(self)))

    def __repr__(self) -> str:
        return self._description


def name_of(obj: ObjectLike) -> str:
    """The one name of a handle, or of the object that some words describe."""
    if isinstance(obj, Object):
        return obj.name
    if isinstance(obj, str):
        return str(ask("find", name=obj, color=None)["name"])
    raise TypeError(f"expected an object or its name, not {obj!r}")


def names_of(objs: Iterable[ObjectLike]) -> list[str]:
    if isinstance(objs, str | Object):
        raise TypeError(f"expected a list of objects, not {objs!r}; find_all() gives all of a kind")
    return [name_of(obj) for obj in objs]


def encode_place(place: Place) -> Json:
    if not isinstance(place, Place):
        raise TypeError(f"expected a place such as on(obj), inside(obj) or at((x, y)), not {place!r}")
    return place._data


def encode_pose(pose: Pose) -> Json:
    if not isinstance(pose, Pose):
        raise TypeError(f"expected a Pose, not {pose!r}")
    return {
        "position": numbers(pose.position, 3, "a position"),
        "quaternion": numbers(pose.quaternion, 4, "a quaternion"),
    }


def built_in(test: str, **arguments: Json) -> Condition:
    """A condition that the host judges."""
    given = ", ".join(repr(value) for value in arguments.values() if value is not None)
    return _condition(f"{test}({given})", [], lambda: {"test": test, **arguments})


def combine(test: str, parts: list[Condition]) -> Condition:
    """All of `parts`, any of them, or the negation of the one part."""
    parts = [_require_condition(part) for part in parts]
    return _condition(
        f"{test}({', '.join(map(repr, parts))})",
        [name for part in parts for name in part._observed],
        lambda: {"test": test, "parts": [part._encode() for part in parts]},
    )


def sequence(parts: Sequence[Condition]) -> Condition:
    whole = combine("in_order", list(parts))
    if len(parts) < 2 or whole._observed:
        raise ValueError(
            "in_order() takes two or more conditions, and no test of your own, which has no past"
        )
    return whole


def encode(condition: Condition) -> Json:
    """The condition as plain data. A user's own tests are run now, after a fresh look."""
    if observed := _require_condition(condition)._observed:
        ask("observe", objs=observed)
    return condition._encode()


def _condition(description: str, observed: list[str], encoder: Callable[[], Json]) -> Condition:
    condition = Condition.__new__(Condition)
    condition._description, condition._observed, condition._encode = description, observed, encoder
    return condition


def _require_condition(value: object) -> Condition:
    if not isinstance(value, Condition):
        raise TypeError(
            f"expected a condition such as is_at(obj, place), not {value!r}; "
            "combine conditions with &, | and ~, not with and, or, not"
        )
    return value
