"""The commands' options as keywords. The commands' own parser reads them, so both accept the same."""

import io
import os
from argparse import Namespace
from collections.abc import Collection, Mapping
from contextlib import redirect_stderr
from numbers import Real
from typing import TypedDict, get_type_hints

from caprig.cap.cli.parser import build_parser
from caprig.robot.errors import InputError, suggest

Place = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """As in the commands, with `_` for `-`. None gives the command's default."""

    scene: Place | None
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
    rounds: int | None
    out: Place | None


NAMES = tuple(Options.__annotations__)
FLAGS = tuple(name for name, kind in get_type_hints(Options).items() if kind is bool)
_LEADS = {"solve": [], "skills": ["add"]}
_PROGRAM = "program"
"""Stands for the file of a program that has none."""


def taken_by(command: str) -> list[str]:
    own = vars(build_parser().parse_args([command, *_LEADS.get(command, [_PROGRAM])]))
    # `skills` has these only as a fixed default, or for another purpose.
    return [n for n in NAMES if n in own and not (command == "skills" and n in ("no_catalogue", "out"))]


def require_known(options: Collection[str], known: Collection[str], taker: str) -> None:
    for name in options:
        if name not in known:
            raise InputError(f"{taker} has no option {name!r}. {suggest(name, known)}")


def arguments_for(command: str, options: Mapping[str, object]) -> Namespace:
    """Options that the command does not take are left out."""
    words, taken = [command, *_LEADS.get(command, [_PROGRAM])], taken_by(command)
    for name, value in options.items():
        if name in taken and value is not None:
            words += _spelled(name, value)
    try:
        with redirect_stderr(complaint := io.StringIO()):
            return build_parser().parse_args(words)
    except SystemExit:
        raise InputError(
            complaint.getvalue().partition(": error: ")[2].strip().removeprefix("argument ")
        ) from None


def _spelled(name: str, value: object) -> list[str]:
    option = f"--{name.replace('_', '-')}"
    if name in FLAGS:
        if not isinstance(value, bool):
            raise InputError(f"{name} is True or False, not {value!r}.")
        return [option] * value
    if isinstance(value, bool) or not isinstance(value, str | os.PathLike | Real):
        raise InputError(f"{name} is given as text, a path or a number, not as {type(value).__name__}.")
    text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    if "\0" in text or text in ("", "--"):
        raise InputError(f"{name} cannot be {text!r}.")
    # A shell would have done this.
    return [f"{option}={os.path.expanduser(text) if text.startswith('~/') else text}"]  # noqa: PTH111
