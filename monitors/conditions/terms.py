"""Places and conditions as validated data. They come from untrusted programs."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from caprig.monitors.conditions.directions import FREE_SPOT, LINES, SIDES, SPOTS
from caprig.robot.errors import suggest
from caprig.robot.io.documents import Record


def _one_of(*choices: str) -> AfterValidator:
    def known(word: str) -> str:
        if word not in choices:
            raise ValueError(f"{word!r:.60} is not known. {suggest(word, choices)}")
        return word

    return AfterValidator(known)


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names:
        raise ValueError("the list of objects is empty")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{repeated[0]!r} is in the list twice")
    return names


def _a_share(share: float) -> float:
    if not 0 <= share <= 1:
        raise ValueError(f"it is a share of the part's travel, from 0 to 1, so not {share:g}")
    return share


Name = Annotated[str, Field(max_length=200)]
Names = Annotated[tuple[Name, ...], Field(max_length=200), AfterValidator(_distinct)]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Share = Annotated[float, AfterValidator(_a_share)]
Direction = Annotated[str, _one_of(*LINES)]


class On(Record):
    relation: Literal["on"] = "on"
    target: Name

    def __str__(self) -> str:
        return f"on the {self.target}"


class Inside(Record):
    relation: Literal["inside"] = "inside"
    target: Name

    def __str__(self) -> str:
        return f"inside the {self.target}"


class InSlot(Record):
    relation: Literal["slot"] = "slot"
    target: Name
    slot: Name

    def __str__(self) -> str:
        return f"in slot {self.slot!r} of the {self.target}"


class Hung(Record):
    relation: Literal["hung"] = "hung"
    target: Name

    def __str__(self) -> str:
        return f"hung on the {self.target}"


class Beside(Record):
    relation: Literal["beside"] = "beside"
    target: Name
    side: Annotated[str, _one_of(*SIDES)]
    gap: Annotated[Coordinate, Field(ge=0)]

    def __str__(self) -> str:
        return f"{self.gap * 100:g} cm from the {self.side} side of the {self.target}"


class At(Record):
    relation: Literal["at"] = "at"
    where: Annotated[str, _one_of(*SPOTS, FREE_SPOT)] | tuple[Coordinate, Coordinate]

    def __str__(self) -> str:
        if isinstance(self.where, str):
            return "at a free spot" if self.where == FREE_SPOT else f"at the {self.where}"
        return "at ({:.3f}, {:.3f})".format(*self.where)


Place = Annotated[On | Inside | InSlot | Hung | Beside | At, Field(discriminator="relation")]


class IsAt(Record):
    test: Literal["is_at"] = "is_at"
    obj: Name
    place: Place
    tol: Annotated[float, Field(gt=0)] | None = None

    def __str__(self) -> str:
        return f"the {self.obj} is {self.place}" + (f", within {self.tol * 100:g} cm" if self.tol else "")


class Holding(Record):
    test: Literal["holding"] = "holding"
    obj: Name

    def __str__(self) -> str:
        return f"the gripper holds the {self.obj}"


class Upright(Record):
    test: Literal["upright"] = "upright"
    obj: Name

    def __str__(self) -> str:
        return f"the {self.obj} is upright"


class JointIs(Record):
    test: Literal["is_open", "is_closed", "is_actuated"]
    obj: Name
    to: Share = 0.0
    tol: Annotated[float, Field(gt=0, le=1)] | None = None

    @property
    def share(self) -> float:
        """Of the part's travel, at which it best holds."""
        return 1.0 if self.test == "is_open" else self.to

    def __str__(self) -> str:
        if self.test != "is_actuated":
            return f"the {self.obj} is {self.test.removeprefix('is_')}"
        return f"the {self.obj} is at {self.to:.0%} of its travel" + (
            f", within {self.tol:.0%}" if self.tol else ""
        )


class Stacked(Record):
    test: Literal["stacked"] = "stacked"
    objs: Names

    def __str__(self) -> str:
        return f"{listed(self.objs)} form one tower"


class LinedUp(Record):
    test: Literal["lined_up"] = "lined_up"
    objs: Names
    direction: Direction

    def __str__(self) -> str:
        return f"{listed(self.objs)} stand in a {self.direction} line"


class Custom(Record):
    """A user's own test, already run in the sandbox on the poses of `objs`."""

    test: Literal["custom"] = "custom"
    description: Annotated[str, Field(max_length=1000)]
    objs: Annotated[tuple[Name, ...], Field(max_length=200)]
    holds: bool | None
    """None where the error of perception could make it come out either way."""

    def __str__(self) -> str:
        return self.description


class Untouched(Record):
    test: Literal["untouched"] = "untouched"
    obj: Name

    def __str__(self) -> str:
        return f"the {self.obj} is never grasped, pushed or moved"


class Combined(Record):
    test: Literal["all", "any", "not", "in_order"]
    parts: Annotated[tuple["Condition", ...], Field(min_length=1, max_length=500)]

    def __str__(self) -> str:
        parts = [f"({part})" if isinstance(part, Combined) else str(part) for part in self.parts]
        text = {"any": " or ", "in_order": ", and then "}.get(self.test, " and ").join(parts)
        return f"it is not so that {text}" if self.test == "not" else text


Simple = IsAt | Holding | Upright | JointIs | Stacked | LinedUp | Custom | Untouched
Condition = Annotated[Simple | Combined, Field(discriminator="test")]


def all_of(conditions: list[Condition]) -> Condition:
    return conditions[0] if len(conditions) == 1 else Combined(test="all", parts=tuple(conditions))


def conjuncts(condition: Condition) -> Iterator[Condition]:
    """The conditions that must each hold for this one to."""
    if isinstance(condition, Combined) and condition.test == "all":
        for part in condition.parts:
            yield from conjuncts(part)
    else:
        yield condition


def listed(names: tuple[str, ...] | list[str]) -> str:
    *most, last = (f"the {name}" for name in names)
    return f"{', '.join(most)} and {last}" if most else last
