"""The gate's log: one JSON object a line, only ever appended to."""

import json
import math
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from caprig.robot.errors import InputError
from caprig.robot.safety.rules import Refusal

Mode = Literal["disarmed", "armed", "stopped"]


@dataclass(frozen=True)
class Entry:
    time: float
    event: str
    mode: Mode
    goal: str = ""
    refusal: Refusal | None = None
    details: dict[str, float | str] = field(default_factory=dict)


class Audit:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o644)
            size = os.fstat(self._file).st_size
            self._mid_line = size > 0 and os.pread(self._file, 1, size - 1) != b"\n"
        except OSError as error:
            raise InputError(f"Cannot open the gate's log {path}: {error.strerror}.") from error

    def append(self, entry: Entry) -> bool:
        """Whether it was written. It never raises, since a stop must go on."""
        record = asdict(entry, dict_factory=lambda pairs: {key: _finite(value) for key, value in pairs})
        line = b"\n" * self._mid_line + json.dumps({"version": 1, **record}).encode() + b"\n"
        try:
            self._mid_line = os.write(self._file, line) < len(line)
        except OSError:
            return False
        return not self._mid_line


def _finite(value: object) -> object:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
