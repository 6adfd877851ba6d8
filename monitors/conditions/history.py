"""Conditions over a whole episode, from its states in order."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from caprig.monitors.conditions.findings import YES, Finding, every, measured
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import WorldState

MOVED = 0.008
"""An object that goes further than this has been touched."""


def untouched(name: str, states: Sequence[WorldState]) -> Finding:
    """The last state is the present, in which it must be known."""
    own, now = [state[name] for state in states if name in state], states[-1][name]
    if any(thing.held for thing in own):
        return Finding(False, f"the {name} has been grasped")
    furthest = max((_travel(own[0].solid, thing.solid) for thing in own if not thing.doubt), default=0.0)
    finding = measured(
        MOVED - furthest, states[-1].error, f"the {name} has been moved by {furthest * 1000:.0f} mm"
    )
    if now.was_struck:
        return every([finding, Finding(None, f"something has fallen on the {name}, or against it")])
    if name not in next(state for state in states if state):
        return every([finding, Finding(None, f"the {name} was not seen at the start")])
    return every([finding, Finding(None, f"the {name} {now.doubt}", frozenset([name])) if now.doubt else YES])


def in_order(names: Sequence[str], timelines: Sequence[Sequence[Finding]]) -> Finding:
    """Each timeline has one condition's finding in every state."""
    spans = []
    for name, timeline in zip(names, timelines, strict=True):
        span = _last_came_true([finding.holds for finding in timeline])
        if span is None:
            last = timeline[-1]
            return Finding(last.holds, f"it has not come true that {name}: {last.reason}", last.doubted)
        spans.append((name, *span))
    findings = []
    for (first, after, by), (second, next_after, next_by) in pairwise(spans):
        if next_by <= max(after, 0):
            findings.append(Finding(False, f"it came true that {second} no later than that {first}"))
        elif by > next_after:
            findings.append(Finding(None, f"it is not known whether {first} before {second}"))
    return every(findings)


def _last_came_true(holds: list[bool | None]) -> tuple[int, int] | None:
    """The states after which and by which it did. None if it never did, or may have again unseen.

    What is out of sight is taken to stay as it was.
    """
    span, after = None, -1
    for index, value in enumerate(holds):
        if value and (span is None or span[1] < after):
            span = after, index
        after = index if value is False else after
    return None if span and span[1] < after and holds[-1] is None else span


def _travel(first: Solid, last: Solid) -> float:
    """How far it has shifted or, if that is more, how far turning has taken its corners."""
    turn = first.rotation.T @ last.rotation
    cosine = {0: (np.trace(turn) - 1) / 2, 2: turn[2, 2], 3: 1.0}[first.model.round_axes]
    return max(
        math.dist(first.position, last.position), math.acos(min(max(cosine, -1), 1)) * max(first.size) / 2
    )
