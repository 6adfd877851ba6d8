"""The search. Laying a seed out costs far less than playing it, so many are laid out and few are played."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.episode import Episode, Travel
from caprig.cap.stress.extremes import Extremes
from caprig.cap.stress.features import features_of
from caprig.sim.scene.layout import draw_layout

_ROUND = 4
"""Chosen at a time. It is fixed, so that the search is the same whatever the number of jobs."""


def has_failed(episode: Episode) -> bool:
    return not episode.passed


def search(
    source: str,
    rehearser: Rehearser,
    seeds: Sequence[int],
    budget: int,
    failed: Callable[[Episode], bool] = has_failed,
) -> Iterator[Episode]:
    """Up to `budget` episodes among these seeds, ending with the first that fails."""
    setup = rehearser.setup
    extremes = Extremes([features_of(draw_layout(setup.scene, setup.cell, seed)) for seed in seeds])
    involved: set[str] = set()
    played, budget = 0, min(budget, len(seeds))
    while played < budget:
        # The first episode shows which objects matter.
        count = min(_ROUND if played else 1, budget - played)
        with closing(
            rehearser.episodes(source, [seeds[extremes.choose(involved)] for _ in range(count)])
        ) as episodes:
            for episode in episodes:
                yield episode
                if failed(episode):
                    return
                involved |= _involved(episode)
        played += count


def _involved(episode: Episode) -> set[str]:
    """By their places in the layout: objects that a step named or moved, and what those ended near."""
    if not episode.layout or not episode.trace:
        return set()
    words = " ".join(text for step in episode.trace.steps for text in step.arguments.values())
    ends = [travel.end for travel in episode.objects.values() if _has_moved(travel)]
    return {
        str(index)
        for index, body in enumerate(episode.layout.objects)
        if body.name in words
        or any(abs(body.solid.position - end)[:2].max() < body.solid.radius + 0.02 for end in ends)
        or _has_moved(episode.objects[body.name])
    }


def _has_moved(travel: Travel) -> bool:
    return math.dist(travel.start, travel.end) > 0.005
