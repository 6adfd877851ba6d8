"""The workflows' options as keywords, for editors and type checkers."""

import os
from typing import TypedDict

from caprig.cap.workflows import options

Place = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """As in the commands, with `_` for `-`. None gives the command's default."""

    scene: Place | None
    env: str | None
    goal: str | None
    skills: Place | None
    cell: Place | None
    arm: Place | None
    no_catalogue: bool
    engine: str | None
    fault: str | None
    monitors: str | None
    thresholds: Place | None
    seeds: int | None
    first_seed: int | None
    min_success: float | None
    confidence: float | None
    jobs: int | None
    model: Place | None
    stronger_model: Place | None
    base_url: str | None
    api: str | None
    rounds: int | None
    out: Place | None


NAMES = tuple(Options.__annotations__)
FLAGS = tuple(name for name in NAMES if options.OPTIONS[name].is_flag)


def taken_by(command: str) -> list[str]:
    # `skills` has `out` for another purpose.
    return [
        name for name in options.taken_by(command) if name in NAMES and (command, name) != ("skills", "out")
    ]
