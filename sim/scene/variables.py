"""A scene's variables: words and numbers that each seed draws, and that fill its `$names`."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from caprig.robot.errors import suggest
from caprig.robot.io.documents import Record
from caprig.sim.scene.draws import generator

Value = int | float | str

_NAME = re.compile(r"[a-z][a-z0-9_]*")
_REFERENCE = re.compile(r"\$(?:\$|\{(\w+)\}|([^\W\d]\w*))")
# A value goes into the goal's source, so it has no quotes, brackets or operators.
_WORDS = re.compile(r"\w[\w .-]*")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class Choice(Record):
    value: Value
    words: Annotated[str, Field(max_length=200)] | None = None
    """What the instruction says in place of the value."""

    @model_validator(mode="before")
    @classmethod
    def _from_value(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": given}

    @field_validator("value", mode="plain")
    @classmethod
    def _number_or_words(cls, given: Any) -> Value:
        text = str(given).strip() if isinstance(given, Value) else ""
        if len(text) <= 80 and _NUMBER.fullmatch(text) and math.isfinite(float(text)):
            return int(text) if text.lstrip("+-").isdigit() else float(text)
        if len(text) > 80 or not _WORDS.fullmatch(text):
            raise ValueError(f"a choice is a number or a few plain words, not {given!r:.60}")
        return text


class Choices(Record):
    choices: Annotated[tuple[Choice, ...], Field(min_length=1, max_length=100)]

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        if isinstance(given, dict):
            if "min" in given or "max" in given:
                raise ValueError("a variable takes a list of choices, not a range")
            return given
        return {"choices": given if isinstance(given, list | tuple) else [given]}

    @model_validator(mode="after")
    def _of_one_type(self) -> Self:
        if len({isinstance(choice.value, str) for choice in self.choices}) > 1:
            raise ValueError("the choices must be all numbers or all words")
        return self

    @property
    def type(self) -> type[Value]:
        types = {type(choice.value) for choice in self.choices}
        return types.pop() if len(types) == 1 else float


def names_in(key: str) -> list[str]:
    """Names that share a key, as in `a, b`, are drawn without repeats."""
    return [name.strip(" _") for name in key.split(",")]


def _well_named(variables: dict[str, Choices]) -> dict[str, Choices]:
    seen: set[str] = set()
    for key, pool in variables.items():
        names = names_in(key)
        for name in names:
            if not _NAME.fullmatch(name):
                raise ValueError(f"{name!r:.60} is not a name: use a letter, then letters, digits and _")
            if name in seen:
                raise ValueError(f"{name!r} is given twice")
            seen.add(name)
        if len(names) > 1 and len({choice.value for choice in pool.choices}) < len(pool.choices):
            raise ValueError(f"{', '.join(names)} are drawn without repeats, so list each choice once")
        if len(names) > len(pool.choices):
            raise ValueError(f"{', '.join(names)} are drawn without repeats, so they need more choices")
    return {", ".join(names_in(key)): pool for key, pool in variables.items()}


Variables = Annotated[dict[str, Choices], Field(max_length=50), AfterValidator(_well_named)]
Drawn = Mapping[str, Choice]


def draw_variables(variables: Variables, seed: int) -> Drawn:
    return {
        name: pool.choices[index]
        for key, pool in variables.items()
        for name, index in zip(
            names_in(key), generator(seed, f"variable {key}").permutation(len(pool.choices)), strict=False
        )
    }


def every_choice(variables: Variables) -> Iterator[Drawn]:
    """A few draws, among which each variable takes each of its choices."""
    for turn in range(max((len(pool.choices) for pool in variables.values()), default=1)):
        yield {
            name: pool.choices[(turn + place) % len(pool.choices)]
            for key, pool in variables.items()
            for place, name in enumerate(names_in(key))
        }


def fill(text: str, drawn: Drawn, in_words: bool = False) -> str:
    """`$name` and `${name}` become the value, and `$$` a dollar sign. Without variables nothing changes."""

    def filled(reference: re.Match[str]) -> str:
        if (name := reference[1] or reference[2]) is None:
            return "$"
        if (choice := drawn.get(name.lower())) is None:
            raise ValueError(f"${name} is not one of the variables. {suggest(name, drawn)}")
        return choice.words if in_words and choice.words is not None else str(choice.value)

    return _REFERENCE.sub(filled, text) if drawn else text


def fill_data(data: Any, drawn: Drawn) -> Any:
    if isinstance(data, dict):
        return {key: fill_data(value, drawn) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [fill_data(item, drawn) for item in data]
    return fill(data, drawn) if isinstance(data, str) else data
