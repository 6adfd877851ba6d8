"""One finding of the static check."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Diagnostic:
    """What is wrong at a line, counted from 1, and a hint at how to mend it."""

    line: int
    message: str
