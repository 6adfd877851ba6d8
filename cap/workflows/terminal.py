"""What a person sees. Users' and models' text is never read as markup or as terminal codes."""

import re
import sys
import termios
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

T = TypeVar("T")

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


class Terminal:
    """With `--json`, all of it goes to stderr."""

    def __init__(self, as_json: bool) -> None:
        self._results, self._progress = Console(stderr=as_json), Console(stderr=True)

    def say(self, text: str = "", style: str = "") -> None:
        self._results.print(Text(printable(text), style), soft_wrap=True)

    def field(self, label: str, text: str, style: str = "") -> None:
        self._results.print(Text.assemble((f"{label}: ", "bold"), (printable(text), style)), soft_wrap=True)

    def note(self, text: str) -> None:
        self._progress.print(Text(printable(text), "dim"), soft_wrap=True)

    def confirm(self, question: str) -> bool:
        """False with nobody to ask. A pipe, or keys typed ahead, cannot have read the question."""
        if sys.stdin is None or not sys.stdin.isatty():
            return False
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        self._progress.print(Text(f"{question} Type yes or no: ", "bold"), end="")
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def code(self, source: str) -> None:
        source = printable(source).rstrip("\n")
        if self._results.is_terminal:
            from rich.syntax import Syntax

            listing = Syntax(source, "python", theme="ansi_dark", line_numbers=True, word_wrap=True)
            self._results.print(Padding(listing, (0, 0, 0, 1)))
        else:
            self.say("\n".join(f"{number:4}  {line}" for number, line in enumerate(source.split("\n"), 1)))

    def progress(self, items: Iterable[T], count: int, label: str) -> Iterator[T]:
        if not self._progress.is_terminal:
            self.note(f"{label} ({count} layout{'s' * (count != 1)})...")
            yield from items
            return
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        columns = TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        with Progress(*columns, console=self._progress, transient=True) as bar:
            yield from bar.track(items, count)
