"""Numbers in users' files, bounded so that millimetres and degrees are not taken for metres and radians."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, PositiveFloat

LARGEST_CELL, LARGEST_GRIPPER, LARGEST_ANGLE, FASTEST = 50.0, 1.0, 10.0, 10.0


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
    if re.fullmatch(r"[-+]?\d+,\d+", text := str(given).strip()):
        return ". Write a decimal point, not a comma"
    if re.fullmatch(r"[-+]?[\d.]+\s*(mm|cm|m|in|g|kg|deg|degrees|rad|°)", text, re.IGNORECASE):
        return ". Leave out the unit, and give metres, kilograms or radians"
    return ""


Angle = Annotated[float, AfterValidator(radians)]
Angles = tuple[Angle, Angle, Angle]
Coordinate = Annotated[float, AfterValidator(lambda value: metres(value, LARGEST_CELL))]
Point = tuple[Coordinate, Coordinate, Coordinate]
Length = Annotated[PositiveFloat, AfterValidator(lambda value: metres(value, LARGEST_CELL))]
Extents = tuple[Length, Length, Length]
GripperLength = Annotated[PositiveFloat, AfterValidator(lambda value: metres(value, LARGEST_GRIPPER))]
GripperExtents = tuple[GripperLength, GripperLength, GripperLength]
Speed = Annotated[PositiveFloat, AfterValidator(lambda value: metres(value, FASTEST, "m/s"))]
