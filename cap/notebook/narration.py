"""Terminals for where there is none: one that keeps what it is told, and one that shows it in a notebook."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

from caprig.cap.report.fragments import add_program
from caprig.cap.report.markup import add, asset, html
from caprig.cap.workflows.hosting import hosted
from caprig.cap.workflows.terminal import Terminal, printable

T = TypeVar("T")

_CLASSES = {"green": "good", "red": "bad", "yellow": "odd", "dim": "note"}
_STYLE = """
.caprig p, .caprig summary { margin: .35em 0 } .caprig summary { cursor: pointer }
.caprig .said { white-space: pre-wrap }
div.caprig pre { white-space: pre-wrap; word-break: normal !important; font-size: 13px !important;
  margin: .4em 0 !important; padding: .5em !important; background: #8881 !important }
div.caprig .line code { background: none !important; padding: 0 !important }
.caprig .diff * { display: block; text-decoration: none }
.caprig ins { background: #18a04833 } .caprig del { background: #f03c3c33 }
.caprig .sides { display: flex; flex-wrap: wrap; gap: 1em; align-items: start; margin: .6em 0 }
.caprig .sides > * { flex: 1 1 24em; min-width: 0 } .caprig .sides > :has(img) { flex: 0 1 30em }
.caprig .sides > .wide:has(img) { flex-basis: 42em }
.caprig .sides img { border-radius: 4px; margin: 0 }
.caprig table { margin: .4em 0 !important; table-layout: auto !important; overflow-wrap: normal }
.caprig th, .caprig td { text-align: left !important; max-width: none !important; padding: .3em .6em }
"""
_SECONDS_BETWEEN_UPDATES = 0.2


def fragment() -> Element:
    # The other two classes keep Jupyter from setting a user's $dollars$ as mathematics.
    root = Element("div", {"class": "caprig tex2jax_ignore mathjax_ignore"})
    add(root, "style", asset("fragments.css") + _STYLE)
    return root


class Transcript(Terminal):
    """So that a result is put in the commands' own words, as text or as HTML."""

    def __init__(self, watched: Terminal | None = None) -> None:
        """Notes and progress are not kept. They go to `watched`, if there is one."""
        self._watched = watched
        self.lines: list[tuple[str, str, str]] = []

    def say(self, text: str = "", style: str = "") -> None:
        self.field("", text, style)

    def field(self, label: str, text: str, style: str = "") -> None:
        self.lines.append((printable(f"{label}: ") if label else "", printable(text), style))

    def note(self, text: str) -> None:
        if self._watched:
            self._watched.note(text)

    def code(self, source: str) -> None:
        self.say("\n".join(f"{number:4}  {line}" for number, line in enumerate(source.splitlines(), 1)))

    def progress(self, items: Iterable[T], count: int, label: str) -> Iterator[T]:
        return self._watched.progress(items, count, label) if self._watched else iter(items)

    def text(self) -> str:
        return "\n".join(label + text for label, text, _ in self.lines)

    def add_to(self, parent: Element) -> None:
        for label, text, style in self.lines:
            add(line := add(parent, "p", "", "said"), "strong", label)
            add(line, "span", text, _CLASSES.get(style, ""))


class Live(Transcript):
    """One output that is redrawn: the goal, the latest program, what is wrong with it, and a progress bar."""

    def __init__(self, handle: Any) -> None:
        super().__init__()
        self._handle, self._source, self._status, self._drawn_at = handle, "", "", 0.0
        self._opening = Transcript()

    def field(self, label: str, text: str, style: str = "") -> None:
        if style != "bold":
            super().field(label, text, style)
            self._draw()

    def note(self, text: str) -> None:
        self._status = printable(text)
        self._draw()

    def code(self, source: str) -> None:
        if not self._source:
            self._opening.lines = self.lines
        self._source, self.lines = printable(source), []
        self.note("Checking the program...")

    def progress(self, items: Iterable[T], count: int, label: str) -> Iterator[T]:
        self._status = printable(label)
        self._draw((0, count))
        for done, item in enumerate(items, 1):
            if time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_UPDATES:
                self._draw((done, count))
            yield item
        self.note("Looking at the results...")

    def _draw(self, bar: tuple[int, int] | None = None) -> None:
        self._opening.add_to(root := fragment())
        if self._source:
            add_program(root, self._source, None)
        self.add_to(root)
        status = add(root, "p", f"{self._status} ", "note")
        if bar:
            add(status, "progress", value=bar[0], max=bar[1]).tail = f" {bar[0]} of {bar[1]}"
        self._drawn_at = time.monotonic()
        self._handle.update({"text/html": html(root), "text/plain": self._status}, raw=True)


@contextmanager
def working() -> Iterator[Terminal]:
    """Progress goes to the notebook until the work ends, or to stderr if a person is watching that."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    with hosted():
        if getattr(shell, "kernel", None) is None:
            yield Terminal(as_json=True) if sys.stderr and sys.stderr.isatty() else Transcript()
            return
        blank = {"text/html": "", "text/plain": ""}
        handle = sys.modules["IPython.display"].display(blank, raw=True, display_id=True)
        try:
            (live := Live(handle)).note("Starting...")
            yield live
        finally:
            handle.update(blank, raw=True)
