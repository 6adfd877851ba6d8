"""Every workflow's options, each declared once. All front ends are built from this."""

import os
from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from caprig.cap.workflows.numbers import level, share, whole
from caprig.robot.errors import InputError, suggest
from caprig.sim.engines.names import ENGINES, Engine
from caprig.sim.faults.names import FAULTS
from caprig.sim.seeds import LAST_FIRST_SEED

# ruff: noqa: RUF009 - `_option` gives a `field`
T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    read: Callable[[str], object] = str
    """From its text. Raises ArgumentTypeError."""
    choices: tuple[str, ...] = ()
    default: object = None

    @property
    def is_flag(self) -> bool:
        return self.default is False


def _option(
    default: T, help_: str, metavar: str | None = None, read: Callable[[str], object] = str, *choices: str
) -> T:
    return field(default=default, metadata={"option": Option(help_, metavar, read, choices, default)})


@dataclass(frozen=True)
class WorkflowOptions:
    """Those that a command does not take keep their defaults."""

    command: str
    policy: Path = Path("program")
    """The program's file, if it has one."""
    instruction: str | None = _option(None, "what the program is for (default: the scene's)")
    scene: str | None = _option(None, "default: 4 blocks and 4 bowls", "NAME|FILE")
    env: str | None = _option(None, "in place of a scene: libero:SUITE/INDEX, or robosuite:TASK", "NAME")
    goal: str | None = _option(None, "what must hold at the end (default: the scene's)", "EXPR")
    skills: Path | None = _option(None, "your skills (default: my_skills)", "DIR", Path)
    cell: str | None = _option(None, "the arm, camera and limits; wrist has a wrist camera only", "NAME|FILE")
    arm: str | None = _option(None, "panda (the default), fr3, xarm6, ur5e, or an arm profile", "NAME|FILE")
    no_catalogue: bool = _option(False, "tell perception nothing about the scene's parts")
    engine: Engine = _option("mujoco", "the physics (default: mujoco)", None, str, *ENGINES)
    fault: str | None = _option(
        None, f"strike each episode with one of: {', '.join(FAULTS)}", "NAME", str, *FAULTS
    )
    monitors: Literal["on", "record", "off"] = _option(
        "on",
        "record notes their signals and never stops the arm; off also turns off retries (default: on)",
        None,
        str,
        *("on", "record", "off"),
    )
    thresholds: Path | None = _option(
        None, "for the monitors (default: those of the built-in cell)", "FILE", Path
    )
    seeds: int = _option(20, "how many layouts (default: 20)", "N", whole(1, 1_000_000))
    first_seed: int = _option(0, "default: 0", "K", whole(0, LAST_FIRST_SEED))
    min_success: float = _option(0.9, "the least that passes (default: 0.9)", "RATE", share)
    certify: bool = _option(False, "then certify the program that passed")
    confidence: float = _option(
        0.95, "that a certified program reaches --min-success (default: 0.95)", "LEVEL", level
    )
    jobs: int | None = _option(None, "processes (default: one per core, up to 8)", "N", whole(1, 256))
    ray: str | None = _option(None, "play on the Ray cluster at HOST:PORT, or auto", "ADDRESS")
    model: str | None = _option(
        None, "a model's id, local, or a GGUF file (default: Claude if a key is set, else local)"
    )
    base_url: str | None = _option(None, "the address of a server that has the model", "URL")
    api: str = _option(
        "anthropic", "what that server speaks (default: anthropic)", None, str, "anthropic", "openai"
    )
    stronger_model: str | None = _option(None, "one to turn to when the first has had its rounds", "MODEL")
    rounds: int = _option(4, "most programs to ask each for (default: 4)", "N", whole(0, 50))
    example: Path | None = _option(None, "a program that calls the skill in that scene", "POLICY", Path)
    out: Path | None = _option(None, "where to leave the results and the evidence", "DIR", Path)


OPTIONS = {own.name: cast(Option, own.metadata["option"]) for own in fields(WorkflowOptions) if own.metadata}
_TASK = "scene skills goal cell arm no_catalogue"
_BATCH = "seeds min_success jobs thresholds out"
_REHEARSAL = f"{_BATCH} engine first_seed fault"
_SOLVE = f"{_TASK} env {_REHEARSAL} model base_url api stronger_model rounds certify confidence"
_TAKEN = {
    "solve": _SOLVE,
    "repair": f"{_SOLVE} instruction",
    "check": "scene skills env cell arm no_catalogue",
    "run": f"{_TASK} env {_REHEARSAL} ray monitors",
    "prompt": f"{_TASK} env",
    "look": f"{_TASK} env engine first_seed",
    "certify": f"{_TASK} {_BATCH} confidence",
    "stress": f"{_TASK} seeds first_seed engine thresholds jobs out",
    "suite": f"env cell arm no_catalogue {_REHEARSAL} ray model base_url api rounds skills",
    "skills": "skills scene example seeds out cell arm engine thresholds jobs",
}
_OWN_MEANINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("certify", "seeds"): {"default": 0, "help": "how many layouts (default: enough to survive 4 failures)"},
    ("stress", "seeds"): {
        "default": 1500,
        "help": "layouts to choose from (default: 1500)",
        "read": whole(1, 50_000),
    },
    ("stress", "jobs"): {"help": "processes (default: one per core, up to 4)"},
    ("stress", "out"): {"help": "where to save the failure as a task, such as your suite's folder"},
    ("suite", "min_success"): {"default": None},
    ("suite", "model"): {"help": "grade this model in place of the tasks' programs"},
    ("suite", "rounds"): {"help": "most programs for a seed (default: 4)", "read": whole(1, 50)},
    ("skills", "scene"): {"help": "what to vary (default: those on record, or 4 blocks and 4 bowls)"},
    ("skills", "seeds"): {"help": "how many trials (default: 20)", "read": whole(5, 10_000)},
    ("skills", "out"): {"help": "where to leave the replayed or failed trial, as a task"},
}


def taken_by(command: str) -> dict[str, Option]:
    return {
        name: replace(OPTIONS[name], **_OWN_MEANINGS.get((command, name), {}))
        for name in _TAKEN[command].split()
    }


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def require_known(names: Collection[str], known: Collection[str], taker: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{taker} has no option {name!r}. {suggest(name, known)}")


def options_for(command: str, given: Mapping[str, object]) -> WorkflowOptions:
    """From values or their texts. None gives the default, and what the command does not take is left out."""
    values: dict[str, Any] = {
        name: option.default if given.get(name) is None else read_option(name, option, given[name])
        for name, option in taken_by(command).items()
    }
    return WorkflowOptions(command, **values)


def read_option(name: str, option: Option, value: object) -> object:
    if option.is_flag:
        if not isinstance(value, bool):
            raise InputError(f"{name} is True or False, not {value!r}.")
        return value
    if isinstance(value, bool) or not isinstance(value, str | os.PathLike | Real):
        raise InputError(f"{name} is given as text, a path or a number, not as {type(value).__name__}.")
    text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    if "\0" in text or not text:
        raise InputError(f"{name} cannot be {text!r}.")
    if option.choices and text not in option.choices:
        raise InputError(f"{flag_of(name)}: invalid choice {text!r:.80}. {suggest(text, option.choices)}")
    try:
        # A shell would have done this.
        return option.read(os.path.expanduser(text) if text.startswith("~/") else text)  # noqa: PTH111
    except ArgumentTypeError as error:
        raise InputError(f"{flag_of(name)}: {error}") from error
