"""What went physically wrong in an episode, whatever came of it. Read from its history, in any engine."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from caprig.robot.geometry.mesh import hull_mesh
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
_OFF_THE_TABLE = -0.1
"""The height under which an object's centre has left the table."""
_TOPPLED, _LOWERED, _LEAST_LOWERED = math.cos(math.radians(45)), 0.8, 0.008
"""It has toppled once it leans that far, with its centre of mass down to that share and by that much."""
_THREADED = 0.001
"""How far a peg must be within a ring's hull."""


@dataclass(frozen=True)
class Mishap:
    kind: Literal["collision", "drop", "moved"]
    time: float
    subject: str
    """What was struck, dropped or moved."""
    message: str


@dataclass(frozen=True)
class Intent:
    """What was meant to move besides what is grasped. Any other object is a bystander."""

    moved: frozenset[str] = frozenset()
    """The names of what the goal asks to move, in whatever way."""
    turned: frozenset[str] = frozenset()
    """Those of them that it may ask to turn over."""
    pushes: tuple[tuple[float, float, int], ...] = ()
    """From when until when a skill pushed, and how many objects in a row."""


@dataclass(frozen=True)
class _Grasp:
    held: int
    load: frozenset[int]
    """The held object and all that rides on it."""
    ticks: range
    """From when the fingers have closed until they begin to open, or it slips out."""
    slipped: bool
    poured: int | None = None
    """From which tick it is tipped so far that nothing rides on it."""

    def riding(self, tick: int) -> frozenset[int]:
        return self.load if self.poured is None or tick < self.poured else frozenset({self.held})


def find_mishaps(world: World, intent: Intent) -> list[Mishap]:
    """In order of time, and once for each pair that collides."""
    contacts = Contacts(world)
    grasps = list(_grasps(world, contacts))
    meant = {body for body in contacts.paths if contacts.name(body) in intent.moved}
    meant |= {body for push in intent.pushes for body in _pushed(contacts, *push)}
    handled = {body for grasp in grasps for body in grasp.load}
    handled |= {rider for body in meant for rider in contacts.with_riders(body, 0)}
    collisions: dict[tuple[str, str], Mishap] = {}
    before = {touch.pair for touch in contacts.at(0)}
    stirred = _stirrings(contacts, grasps)
    for tick in sorted({*range(_STRIDE, contacts.last_tick, _STRIDE), contacts.last_tick, *stirred}):
        load = frozenset(body for grasp in grasps if tick in grasp.ticks for body in grasp.riding(tick))
        touches = contacts.at(tick, load)
        nearby = contacts.at(tick, load, _REBOUND) if tick in stirred else ()
        for near in {touch.pair: touch for touch in nearby}.values():
            if near.struck in stirred[tick] and contacts.speed(near, tick, 2) > _ON_PURPOSE:
                touches.append(near)
        for touch in {touch.pair: touch for touch in touches if touch.pair not in before}.values():
            if touch.struck in meant | handled and _is_push(touch, tick, contacts, touch.struck in meant):
                continue
            # What has just been let go may lean on the palm.
            is_own = touch.struck in handled and touch.striker in contacts.hand
            if is_own and contacts.speed(touch, tick, _STRIDE) <= _STRIKE:
                continue
            if contacts.names(touch) not in collisions and _is_collision(touch, tick, contacts, load):
                striker, struck = contacts.names(touch)
                message = (
                    f"The {striker} struck the {struck} at {contacts.speed(touch, tick, _STRIDE):.2f} m/s."
                )
                collisions[striker, struck] = Mishap("collision", _time(tick), struck, message)
        before = {touch.pair for touch in touches}
    upsets = {body: _upset(contacts, body, grasps, intent) for body in contacts.paths}
    moves = [upset or (None if body in handled else _move(contacts, body)) for body, upset in upsets.items()]
    found = [*collisions.values(), *_drops(contacts, grasps), *filter(None, moves)]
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
    stood = contacts.solid(held, ticks.start)
    tipped = (
        t for t in ticks[::_STRIDE] if contacts.solid(held, t).rotation[2] @ stood.rotation[2] < _TOPPLED
    )
    return _Grasp(
        held, load, ticks, False, next(tipped, None) if stood.opens_upwards and len(load) > 1 else None
    )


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


def _pushed(contacts: Contacts, start: float, end: float, count: int) -> list[int]:
    """The objects that went farthest in that time, if any moved."""
    first, last = (min(round(time / TICK), contacts.last_tick) for time in (start, end))
    ways = {body: math.dist(path[first, :3], path[last, :3]) for body, path in contacts.paths.items()}
    return [body for body in sorted(ways, key=lambda body: -ways[body])[:count] if ways[body] > _STIRRED]


def _is_push(touch: Touch, tick: int, contacts: Contacts, is_meant: bool) -> bool:
    """Shut fingers come up to it gently and from the side. What is meant to move may be swept with a tool."""
    # What is meant to move may turn against the palm on its way.
    parts = contacts.hand if is_meant else contacts.fingers
    by_hand = touch.striker in parts and contacts.width(tick) < _SHUT
    return (
        (by_hand or (is_meant and touch.striker in contacts.paths))
        and abs(touch.normal[2]) < 0.7
        and contacts.speed(touch, tick, _STRIDE) <= _ON_PURPOSE
    )


def _is_collision(touch: Touch, tick: int, contacts: Contacts, load: frozenset[int]) -> bool:
    if touch.striker in contacts.paths:
        is_setting_down = touch.normal[2] < -0.5
        return contacts.speed(touch, tick, _STRIDE) > (_ON_PURPOSE if is_setting_down else _STRIKE)
    if contacts.is_on_a_part(touch):
        return contacts.speed(touch, tick, _STRIDE) > (
            _ON_PURPOSE if touch.striker in contacts.fingers else _STRIKE
        )
    if touch.struck in load and touch.striker in contacts.hand:
        return False
    return touch.striker not in contacts.fingers or contacts.speed(touch, tick, _STRIDE) > _STRIKE


def _drops(contacts: Contacts, grasps: list[_Grasp]) -> Iterator[Mishap]:
    for grasp in grasps:
        name, release = contacts.name(grasp.held), grasp.ticks[-1]
        if grasp.slipped:
            yield Mishap("drop", _time(release), name, f"The {name} slipped out of the fingers.")
            continue
        ticks = range(release, min(release + _FALLING_TICKS, contacts.last_tick + 1))
        falls = contacts.solid(grasp.held, release).bottom - np.array(
            [contacts.solid(grasp.held, tick).bottom for tick in ticks]
        )
        if falls.max() > _FALLEN and not _slides_down(
            contacts, grasp.held, ticks[int((falls > _FALLEN).argmax())]
        ):
            message = f"The {name} was let go and fell {1000 * falls.max():.0f} mm."
            yield Mishap("drop", _time(release), name, message)


def _slides_down(contacts: Contacts, body: int, tick: int) -> bool:
    """Something stands up through it, as a peg does through a ring."""
    ring = contacts.solid(body, tick)
    hull = hull_mesh(ring.model.corners)
    normals = hull.area_normals / np.maximum(np.linalg.norm(hull.area_normals, axis=1, keepdims=True), 1e-30)
    offsets = np.einsum("ij,ij->i", normals, hull.vertices[hull.faces[:, 0]])
    for peg in contacts.others(body, tick):
        if peg.top > ring.position[2] and peg.bottom < ring.bottom - _THREADED:
            points = ring.to_local(peg.surface[0])
            within = points[(points @ normals.T - offsets).max(axis=1) < -_THREADED]
            if len(within) and ring.model.distance(within).max() > _THREADED:
                return True
    return False


def _upset(contacts: Contacts, body: int, grasps: list[_Grasp], intent: Intent) -> Mishap | None:
    """Falling off the table, or toppling while out of the hand, whoever's object it is."""
    name, heights = contacts.name(body), contacts.paths[body][:, 2]
    if heights.min() < _OFF_THE_TABLE:
        return Mishap(
            "drop", _time(int((heights < _OFF_THE_TABLE).argmax())), name, f"The {name} fell off the table."
        )
    held = [grasp.ticks for grasp in grasps if body in grasp.load]
    starts, ends = [0, *(ticks[-1] for ticks in held)], [*(ticks.start for ticks in held), contacts.last_tick]
    for start, end in zip(starts, ends, strict=True) if name not in intent.turned else ():
        stood, lies = contacts.solid(body, start), contacts.solid(body, end)
        # What is put into a container is meant to find its own pose there.
        if _has_toppled(stood, lies) and not (start and _is_contained(lies, contacts.others(body, end))):
            tick = next(t for t in range(start, end + 1) if _has_toppled(stood, contacts.solid(body, t)))
            return Mishap("moved", _time(tick), name, f"The {name} was toppled.")
    return None


def _has_toppled(before: Solid, after: Solid) -> bool:
    """A cube that tumbles, or a ball that rolls, ends no lower than it was."""
    if before.rotation[2] @ after.rotation[2] > _TOPPLED:
        return False
    was, now = (float(solid.centre_of_mass[2]) - solid.bottom for solid in (before, after))
    return now < min(_LOWERED * was, was - _LEAST_LOWERED)


def _is_contained(solid: Solid, others: list[Solid]) -> bool:
    return any(
        other.opens_upwards
        and other.bottom < solid.bottom < other.top
        and other.depth_inside(solid.centre_of_mass[None])[0] > 0
        for other in others
    )


def _move(contacts: Contacts, body: int) -> Mishap | None:
    name, travel = contacts.name(body), _travel(contacts.own_path(body), contacts.solid(body))
    if travel.max() <= _MOVED:
        return None
    message = f"The {name}, which the program never handled, was moved by {1000 * travel.max():.0f} mm."
    return Mishap("moved", _time(int((travel > _MOVED).argmax())), name, message)


def _travel(path: Array, solid: Solid) -> Array:
    """At each tick, how far it has shifted or, if that is more, how far turning has taken its corners."""
    radius = 0.0 if solid.is_round else solid.radius
    half_sine = np.sqrt(np.maximum(1 - (path[:, 3:] @ path[0, 3:]) ** 2, 0))
    travel: Array = np.maximum(np.linalg.norm(path[:, :3] - path[0, :3], axis=1), 2 * radius * half_sine)
    return travel


def _time(tick: int) -> float:
    return round(tick * TICK, 3)
