"""The kinds of number that options take."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable


def level(text: str) -> float:
    if not 0.5 <= (value := share(text)) < 1:
        raise ArgumentTypeError(f"expected a level from 0.5 to under 1, such as 0.95, not {text!r}")
    return value


def whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text[:20]) <= most):
            raise ArgumentTypeError(f"expected a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return parse


def chance(text: str) -> float:
    if not 1e-6 <= (value := share(text)) <= 0.5:
        raise ArgumentTypeError(f"expected a chance above 0 and at most 0.5, such as 0.01, not {text!r}")
    return value


def share(text: str) -> float:
    if not 0 <= (value := _number(text)) <= 1:
        raise ArgumentTypeError(f"expected a share from 0 to 1, such as 0.9, not {text!r}")
    return value


def length(text: str) -> float:
    if not 0.005 <= (value := _number(text)) <= 0.2:
        raise ArgumentTypeError(f"expected metres, from 0.005 to 0.2, not {text!r}")
    return value


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
