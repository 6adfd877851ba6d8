"""Numbers in users' files. One may carry its unit. Without one it is bounded, so that millimetres and
degrees are not taken for metres and radians."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PositiveFloat

LARGEST_CELL, LARGEST_GRIPPER, LARGEST_ANGLE, FASTEST = 50.0, 1.0, 10.0, 10.0

_WITH_UNIT = re.compile(r"([-+\u2212]?(?:\d{1,20}\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*([a-z°º\"][a-z/]*)")


@dataclass(frozen=True, eq=False)
class Quantity:
    name: str
    units: dict[str, float]
    """Each spelling, with its worth in SI units."""
    examples: str

    def __call__(self, given: Any) -> Any:
        """With every number that has a unit, in lists and ranges too, as a plain one."""
        if isinstance(given, list | tuple):
            return [self(item) for item in given]
        if isinstance(given, dict):
            return {key: self(item) for key, item in given.items()}
        match = _WITH_UNIT.fullmatch(given.strip().lower()) if isinstance(given, str) else None
        if not match or match[2] == "e":
            return given
        if match[2] not in self.units:
            raise ValueError(f"{given!r:.60} is not {self.name}. Give one as in {self.examples}")
        number, worth = Decimal(match[1].replace("\u2212", "-")), self.units[match[2]]
        # In decimals, so that 40 mm is the very number that 0.04 is.
        return math.radians(number) if worth == _DEGREE else float(number * Decimal(str(worth)))

    def per_second(self, name: str, examples: str) -> "Quantity":
        return Quantity(name, {f"{unit}/s": worth for unit, worth in self.units.items()}, examples)


_DEGREE = math.radians(1)
_PREFIXES = {"": 1.0, "centi": 0.01, "milli": 0.001}
LENGTH = Quantity(
    "a length",
    {prefix[:1] + "m": worth for prefix, worth in _PREFIXES.items()}
    | {p + word: w for p, w in _PREFIXES.items() for word in ("metre", "metres", "meter", "meters")}
    | dict.fromkeys(("in", "inch", "inches", '"'), 0.0254),
    "0.04, 40 mm, 4 cm or 1.5 in",
)
ANGLE = Quantity(
    "an angle",
    dict.fromkeys(("rad", "radian", "radians"), 1.0)
    | dict.fromkeys(("deg", "degree", "degrees", "°", "º"), _DEGREE),
    "90 deg or 1.57 rad",
)
MASS = Quantity("a mass", {"kg": 1.0, "g": 0.001, "gram": 0.001, "grams": 0.001}, "0.2, 0.2 kg or 200 g")

InMetres, InRadians, InKilograms = BeforeValidator(LENGTH), BeforeValidator(ANGLE), BeforeValidator(MASS)
InMetresPerSecond = BeforeValidator(LENGTH.per_second("a speed", "0.25 or 250 mm/s"))


def metres(value: float, most: float, unit: str = "m") -> float:
    if abs(value) > most:
        raise ValueError(
            f"{value:g} {unit} is beyond the limit of {most:g} {unit}. "
            f"Lengths are in metres: {value:g} m{unit} is {value / 1000:g}"
        )
    return value


def radians(value: float) -> float:
    if abs(value) > LARGEST_ANGLE:
        raise ValueError(f"angles are in radians: {value:g} degrees is {value / 57.29578:.4g}")
    return value


def number_hint(given: Any) -> str:
    """A sentence to append about text that was meant as a number, or nothing."""
    text = str(given).strip().lower()
    if re.fullmatch(r"[-+]?\d+,\d+\s*[a-z°/]*", text):
        return ". Write a decimal point, not a comma"
    if _WITH_UNIT.fullmatch(text):
        return ". This one takes no unit"
    return ""


Angle = Annotated[float, AfterValidator(radians), InRadians]
Angles = tuple[Angle, Angle, Angle]
Coordinate = Annotated[float, AfterValidator(lambda value: metres(value, LARGEST_CELL)), InMetres]
Point = tuple[Coordinate, Coordinate, Coordinate]
Length = Annotated[PositiveFloat, AfterValidator(lambda value: metres(value, LARGEST_CELL)), InMetres]
Extents = tuple[Length, Length, Length]
GripperLength = Annotated[
    PositiveFloat, AfterValidator(lambda value: metres(value, LARGEST_GRIPPER)), InMetres
]
GripperExtents = tuple[GripperLength, GripperLength, GripperLength]
Speed = Annotated[
    PositiveFloat, AfterValidator(lambda value: metres(value, FASTEST, "m/s")), InMetresPerSecond
]
Mass = Annotated[PositiveFloat, InKilograms]
