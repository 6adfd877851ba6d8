"""What the loop asks of a language model, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Seen:
    """An object that perception saw in one sample layout. Other seeds put it elsewhere."""

    name: str
    kind: str
    color: str
    size: tuple[float, float, float]
    position: tuple[float, float, float]
    container: bool = False
    rests_on: str | None = None
    slots: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    """Each with its name, its kind of joint and where that is."""


@dataclass(frozen=True)
class Takes:
    """A parameter of one of the user's skills."""

    name: str
    sort: str
    """Such as "object", "objects", "name", "place", "side" or "number"."""
    passing: str = "position"
    is_optional: bool = False
    kinds: tuple[str, ...] = ()
    """Of the objects that it was verified with."""
    is_moved: bool = False


@dataclass(frozen=True)
class Offered:
    """A verified skill of the user's. `stub` is its promise, signature and docstring, as Python."""

    name: str
    stub: str
    doc: str
    takes: tuple[Takes, ...]


@dataclass(frozen=True)
class Solved:
    """An earlier instruction, and the program that was confirmed for it among these objects."""

    instruction: str
    source: str
    objects: tuple[Seen, ...]


@dataclass(frozen=True)
class Task:
    """What to do and with what. `picture` is a PNG of the layout, `goal` the frozen goal expression."""

    instruction: str
    objects: tuple[Seen, ...]
    picture: bytes | None = None
    goal: str | None = None
    skills: tuple[Offered, ...] = ()
    examples: tuple[Solved, ...] = ()
    """The most similar last."""


@dataclass(frozen=True)
class Attempt:
    """A failed program or a rejected goal, and why."""

    source: str
    report: str
    frames: tuple[bytes, ...] = ()
    """PNGs of the moments that the report names."""
    patch_lines: tuple[int, ...] = ()
    """The next program should differ only here. If there are none, it may follow a new plan."""


@dataclass(frozen=True)
class Usage:
    """Token counts. `input_tokens` leaves out those read from or written to the prompt cache."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
        )


@dataclass(frozen=True)
class Reply:
    source: str
    usage: Usage = Usage()


class NoAnswer(Exception):
    """The model refused, was cut off, gave no code, or has nothing new to offer."""

    def __init__(self, reason: str, usage: Usage | None = None, ask_again: bool = False) -> None:
        super().__init__(reason)
        self.usage, self.ask_again = usage or Usage(), ask_again


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def caveat(self) -> str | None:
        """What a user should know before trusting this model."""

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        """One goal expression, or `refuse("why")`. The model sees no program."""

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        """A whole program, given those that have failed so far, oldest first."""
