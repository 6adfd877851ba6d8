"""Errors that reach the user as one message instead of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or set-up. The message names the cause."""


class UnknownNameError(InputError, ValueError):
    """As a ValueError, it gets its file and line when a file's validator raises it."""


class ServiceError(Exception):
    """An outside service, such as a model's API or hub, failed."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice closest to `word`, or else all of them."""
    known = list(choices)
    if close := get_close_matches(word.lower(), known, n=1, cutoff=0.75):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}."
