"""Failures that are perception's and not the program's. Only a simulation can tell, by its true state."""

import math
import re
from dataclasses import dataclass

from caprig.cap.program.failure import Failure
from caprig.cap.rehearsal.episode import Episode, start_world
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.trace import Believed, Snapshot
from caprig.monitors.conditions.naming import matching, without_number
from caprig.monitors.conditions.places import Objects
from caprig.robot.objects.parts import plain_words
from caprig.robot.objects.world_state import ObjectState

_EMPTY_LIST = r"IndexError|ValueError: .*(empty|not enough values)"
"""What Python says when `find_all` gave fewer than the program counted on."""


@dataclass(frozen=True)
class Miss:
    finding: str

    def __str__(self) -> str:
        return (
            f"The program is not at fault. {self.finding} Check that the camera sees it plainly, and "
            "that the scene describes it as it is."
        )


def perception_miss(source: str, setup: Setup, episode: Episode) -> Miss | None:
    """What the camera got wrong about an object that the program asked for, and then failed over."""
    failure, trace = episode.failure, episode.trace
    if episode.passed or failure is None or trace is None or failure.kind in ("error", "refused", "limit"):
        return None
    drawn, truth = setup.for_seed(episode.seed), start_world(setup, episode.seed)[0].truth()
    texts = [source, *setup.library.bundle(source).modules.values()]
    asked = {words for text in texts for _, words in re.findall(r"([\"'])([^\"'\n]+)\1", text)}
    asked |= {value for value in drawn.constants.values() if isinstance(value, str)}
    for thing in truth.values():
        names = [words for words in asked if matching([thing], words)]
        if not names or not _fails_over(failure, [thing.name, *names]) or _is_hidden(thing, truth):
            continue
        there = _seen_in_place_of(thing, trace.seen_first)
        if not there and not _was_found_later(thing, trace.seen_last, trace.seen_first):
            x, y, _ = thing.solid.position
            return Miss(f"Perception did not find the {thing.name}, which is at ({x:.2f}, {y:.2f}).")
        if there and setup.use_catalogue and not any(_is_named(thing, name) for name in there):
            return Miss(f"Perception took the {thing.name} for {there[0]!r}.")
    return None


def _fails_over(failure: Failure, names: list[str]) -> bool:
    if failure.kind == "exception" and re.match(_EMPTY_LIST, failure.message):
        return True
    # A search that finds nothing goes on to list all that it saw.
    gist = plain_words(failure.message.partition(". ")[0] if failure.kind == "exception" else failure.message)
    return any(re.search(rf"\b{re.escape(plain_words(name))}\b", gist) for name in names)


def _seen_in_place_of(thing: ObjectState, seen: Snapshot) -> list[str]:
    """Those that overlap it, nearest first."""

    def distance(believed: Believed) -> float:
        return math.dist(believed.position, thing.solid.position)

    near = [name for name, one in seen.items() if distance(one) < min(max(one.size), max(thing.solid.size))]
    return sorted(near, key=lambda name: distance(seen[name]))


def _was_found_later(thing: ObjectState, last: Snapshot, first: Snapshot) -> bool:
    return any(_is_named(thing, name) for name in last.keys() - first.keys())


def _is_named(thing: ObjectState, name: str) -> bool:
    """Objects that look alike may be numbered in another order."""
    return without_number(name) == without_number(thing.name)


def _is_hidden(thing: ObjectState, truth: Objects) -> bool:
    """Under another or shut away, so that bringing it to light is the program's job."""
    is_covered = not thing.solid.is_container and any(
        thing.name in other.rests_on for other in truth.values()
    )
    return is_covered or any(name in truth and truth[name].linkage for name in thing.rests_on)
