"""What went physically wrong in an episode, whatever came of it. Read from its history, in any engine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.objects.solid import Solid
from caprig.sim.grading.contacts import Contacts, Touch
from caprig.sim.world import TICK, World

_STRIDE = 5
"""Contacts are looked for this many ticks apart, and whenever a loose object starts to move."""
_STIRRED = 0.0002
"""In one tick: metres, or parts of a quaternion."""
_STRIKE = 0.05
"""The fingers, or what they hold, may meet things at up to this speed."""
_ON_PURPOSE = 0.3
"""Or at up to this, for setting an object down and for pushing one with shut fingers."""
_REBOUND = 0.015
"""What is struck harder may be this far off by the next tick."""
_SHUT = 0.005
_SLIPPED, _FALLEN, _MOVED = 0.02, 0.04, 0.015
_FALLING_TICKS = 20


@dataclass(frozen=True)
class Mishap:
    kind: Literal["collision", "drop", "moved"]
    time: float
    subject: str
    """What was struck, dropped or moved."""
    message: str


@dataclass(frozen=True)
class _Grasp:
    held: int
    load: frozenset[int]
    """The held object and all that rides on it."""
    ticks: range
    """From when the fingers have closed until they begin to open, or it slips out."""
    slipped: bool


def find_mishaps(world: World) -> list[Mishap]:
    """In order of time, and once for each pair that collides."""
    contacts = Contacts(world)
    grasps = list(_grasps(world, contacts))
    handled = {body for grasp in grasps for body in grasp.load}
    collisions: dict[tuple[str, str], Mishap] = {}
    before = {touch.pair for touch in contacts.at(0)}
    stirred = _stirrings(contacts, grasps)
    for tick in sorted({*range(_STRIDE, contacts.last_tick, _STRIDE), contacts.last_tick, *stirred}):
        load = frozenset(body for grasp in grasps if tick in grasp.ticks for body in grasp.load)
        touches = contacts.at(tick, load)
        for near in contacts.at(tick, load, _REBOUND) if tick in stirred else ():
            if near.struck in stirred[tick] and contacts.speed(near, tick, 2) > _ON_PURPOSE:
                touches.append(near)
        for touch in {touch.pair: touch for touch in touches if touch.pair not in before}.values():
            if _is_push(touch, tick, contacts):
                handled.add(touch.struck)
            elif contacts.names(touch) not in collisions and _is_collision(touch, tick, contacts, load):
                striker, struck = contacts.names(touch)
                message = (
                    f"The {striker} struck the {struck} at {contacts.speed(touch, tick, _STRIDE):.2f} m/s."
                )
                collisions[striker, struck] = Mishap("collision", _time(tick), struck, message)
        before = {touch.pair for touch in touches}
    found = [*collisions.values(), *_drops(contacts, grasps), *_moves(contacts, handled)]
    return sorted(found, key=lambda mishap: mishap.time)


def _grasps(world: World, contacts: Contacts) -> Iterator[_Grasp]:
    openings = [motion.ticks.start for motion in world.motions if motion.kind == "open"]
    free_from = 0
    for start in (motion.ticks.stop for motion in world.motions if motion.kind == "close"):
        if start >= free_from and (pinched := contacts.pinched(start)):
            free_from = min((tick for tick in openings if tick >= start), default=world.tick) + 1
            yield from (_grasp(held, range(start, free_from), contacts) for held in pinched)


def _grasp(held: int, ticks: range, contacts: Contacts) -> _Grasp:
    load, first = contacts.with_riders(held, ticks.start), contacts.in_hand(held, ticks.start)
    for tick in (*ticks[_STRIDE::_STRIDE], ticks[-1]):
        # What only swings between the fingers is still held.
        if math.dist(contacts.in_hand(held, tick), first) > _SLIPPED and held not in contacts.pinched(tick):
            return _Grasp(held, load, range(ticks.start, max(tick - _STRIDE, ticks.start) + 1), slipped=True)
    return _Grasp(held, load, ticks, slipped=False)


def _stirrings(contacts: Contacts, grasps: list[_Grasp]) -> dict[int, set[int]]:
    """The objects that start to move at a tick, other than in the hand."""
    stirred: dict[int, set[int]] = {}
    for body, path in contacts.paths.items():
        stirs = np.abs(np.diff(path, axis=0, prepend=path[:1])).max(axis=1) > _STIRRED
        for grasp in grasps:
            stirs[grasp.ticks.start : grasp.ticks.stop] &= body not in grasp.load
        for tick in np.flatnonzero(stirs[1:] & ~stirs[:-1]).tolist():
            stirred.setdefault(tick + 1, set()).add(body)
    return stirred


def _is_push(touch: Touch, tick: int, contacts: Contacts) -> bool:
    """Shut, empty fingers that come up to an object gently and from the side."""
    return (
        touch.striker in contacts.fingers
        and touch.struck in contacts.paths
        and contacts.width(tick) < _SHUT
        and abs(touch.normal[2]) < 0.7
        and contacts.speed(touch, tick, _STRIDE) <= _ON_PURPOSE
    )


def _is_collision(touch: Touch, tick: int, contacts: Contacts, load: frozenset[int]) -> bool:
    if touch.striker in contacts.paths:
        is_setting_down = touch.normal[2] < -0.5
        return contacts.speed(touch, tick, _STRIDE) > (_ON_PURPOSE if is_setting_down else _STRIKE)
    if contacts.is_on_handle(touch):
        return contacts.speed(touch, tick, _STRIDE) > _ON_PURPOSE
    if touch.struck in load and touch.striker in contacts.hand:
        return False
    return touch.striker not in contacts.fingers or contacts.speed(touch, tick, _STRIDE) > _STRIKE


def _drops(contacts: Contacts, grasps: list[_Grasp]) -> Iterator[Mishap]:
    for grasp in grasps:
        name, heights, release = contacts.name(grasp.held), contacts.paths[grasp.held][:, 2], grasp.ticks[-1]
        if grasp.slipped:
            yield Mishap("drop", _time(release), name, f"The {name} slipped out of the fingers.")
        elif (fall := heights[release] - heights[release : release + _FALLING_TICKS].min()) > _FALLEN:
            yield Mishap(
                "drop", _time(release), name, f"The {name} was let go and fell {1000 * fall:.0f} mm."
            )


def _moves(contacts: Contacts, handled: set[int]) -> Iterator[Mishap]:
    for body in contacts.paths:
        travel = _travel(contacts.own_path(body), contacts.solid(body))
        if body not in handled and travel.max() > _MOVED:
            name = contacts.name(body)
            message = (
                f"The {name}, which the program never handled, was moved by {1000 * travel.max():.0f} mm."
            )
            yield Mishap("moved", _time(int((travel > _MOVED).argmax())), name, message)


def _travel(path: Array, solid: Solid) -> Array:
    """At each tick, how far it has shifted or, if that is more, how far turning has taken its corners."""
    radius = 0.0 if solid.is_round else solid.radius
    half_sine = np.sqrt(np.maximum(1 - (path[:, 3:] @ path[0, 3:]) ** 2, 0))
    travel: Array = np.maximum(np.linalg.norm(path[:, :3] - path[0, :3], axis=1), 2 * radius * half_sine)
    return travel


def _time(tick: int) -> float:
    return round(tick * TICK, 3)
