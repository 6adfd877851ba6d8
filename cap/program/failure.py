"""Why a program did not run to its end."""

from dataclasses import dataclass
from typing import Literal

FailureKind = Literal[
    "exception", "limit", "refused", "skill", "checkpoint", "monitor", "gate", "goal", "error"
]


@dataclass(frozen=True)
class Failure:
    """`line` is the innermost line of the program, where one is known."""

    kind: FailureKind
    line: int | None
    message: str


def ran_to_its_end(failure: Failure | None) -> bool:
    """A goal is judged after the last line, so missing it stops nothing."""
    return failure is None or failure.kind == "goal"


class Stop(Exception):
    """Raised by a handler to end the program. The program is killed, so it cannot catch this."""

    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(kind, message)
        self.kind: FailureKind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message
