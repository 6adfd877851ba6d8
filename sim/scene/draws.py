"""Values that a scene file may leave to the seed: a number, `{min, max}` or `{choices}`."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from caprig.robot.io.documents import Record
from caprig.robot.io.units import number_hint


class Draw(Record):
    """One of `choices`, or else uniform between `min` and `max`. A pair `[a, b]` is a range too."""

    min: float
    max: float
    choices: Annotated[tuple[float, ...], Field(max_length=100)] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, value: Any) -> Any:
        if isinstance(value, list | tuple):
            if len(value) != 2:
                raise ValueError(f"a range is [min, max]; for these values write {{choices: {value}}}")
            return {"min": number(value[0]), "max": number(value[1])}
        if not isinstance(value, dict):
            return {"min": number(value), "max": number(value)}
        if set(value) == {"choices"}:
            if not isinstance(value["choices"], list) or not value["choices"]:
                raise ValueError("choices must be a list of numbers")
            choices = [number(choice) for choice in value["choices"]]
            return {"min": min(choices), "max": max(choices), "choices": choices}
        return value

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g})")
        return self

    def draw(self, rng: np.random.Generator) -> float:
        return float(rng.choice(self.choices) if self.choices else rng.uniform(self.min, self.max))

    def nearest(self, value: float) -> float:
        """Of the values that it can give."""
        if self.choices:
            return min(self.choices, key=lambda choice: abs(choice - value))
        return min(max(value, self.min), self.max)

    def draw_whole(self, rng: np.random.Generator) -> int:
        return int(
            rng.choice(self.choices) if self.choices else rng.integers(int(self.min), int(self.max) + 1)
        )


def number(value: Any) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError):
        result = np.nan
    if not np.isfinite(result):
        raise ValueError(f"expected a number, not {value!r:.60}{number_hint(value)}")
    return result


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A stream of its own for each purpose, so that one more draw here changes nothing there."""
    return np.random.default_rng([seed, *purpose.encode()])
