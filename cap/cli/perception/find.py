"""`caprig perceive --find`: which object each phrase describes."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass

from caprig.monitors.detectors.finder import Finder
from caprig.monitors.detectors.owl import require_installed
from caprig.monitors.detectors.phrases import read_phrase
from caprig.robot.errors import InputError

MAX_PHRASES = 100


@dataclass(frozen=True)
class Answer:
    """One entry of the JSON document. An object is given by its label or, in a cell, by its name."""

    phrase: str
    object: int | str | None
    matches: list[int | str]
    message: str


def phrases_of(arguments: Namespace) -> list[str]:
    """Refuses what cannot be answered before any work is done."""
    phrases: list[str] = vars(arguments).get("find") or []
    if len(phrases) > MAX_PHRASES:
        raise InputError(f"--find can be given {MAX_PHRASES} times, not {len(phrases)}.")
    for phrase in phrases:
        read_phrase(phrase)
        require_installed()
    return phrases


def findings(phrases: Sequence[str], finder: Finder[int] | Finder[str]) -> list[Answer]:
    return [_finding(phrase, finder) for phrase in phrases]


def _finding(phrase: str, finder: Finder[int] | Finder[str]) -> Answer:
    matches: list[int | str] = list(finder.find(phrase).matches)
    if len(matches) == 1:
        return Answer(phrase, matches[0], matches, f"{phrase!r} is object {matches[0]!r}.")
    looks = [f"{key} ({look})" for key, look in finder.looks().items() if key in matches or not matches]
    lead = f"matches {len(matches)} objects" if matches else "is not in view. Seen"
    return Answer(phrase, None, matches, f"{phrase!r} {lead}: {', '.join(looks) or 'no object'}.")
