"""A scene resolved for one seed: every pose, mass, friction and sensor error."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from caprig.robot.cell import Area, Cell
from caprig.robot.errors import InputError
from caprig.robot.footprint import footprint, separation
from caprig.robot.geometry import Array, rotation_from_rpy, rotation_z, transform
from caprig.robot.parts import Slot, plain_words
from caprig.robot.shapes import WALL, Solid
from caprig.sim.draws import generator
from caprig.sim.entry import Entry
from caprig.sim.scene import Scene
from caprig.sim.sensing import Sensing, draw_sensing

DENSITY = (400.0, 1200.0)
FRICTION = (0.5, 1.1)
_GAPS = (0.04, 0.03, 0.02, 0.01, 0.003)
"""The room left between random objects: the first of these that the table has."""
_OVERLAP = 0.0005


@dataclass(frozen=True, eq=False)
class Body:
    name: str
    kind: str
    color: str
    solid: Solid
    mass: float
    friction: float
    fixed: bool = False
    slots: tuple[Slot, ...] = ()
    file: Path | None = None


@dataclass(frozen=True, eq=False)
class Layout:
    seed: int
    bodies: tuple[Body, ...]
    sensing: Sensing


class _NoRoomError(Exception):
    pass


def draw_layout(scene: Scene, cell: Cell, seed: int, attempt: int = 0) -> Layout:
    """A later `attempt` gives another layout for the same seed."""
    rng = generator(seed, f"layout {attempt}")
    drawn = [(entry, body) for entry in scene.objects for body in _draw_bodies(entry, rng)]
    # Given positions go first, then the large; whatever starts on another object comes after it.
    order = sorted(drawn, key=lambda d: (len(scene.beneath(d[0])), not d[0].position, -d[1].solid.radius))
    for gap in np.repeat(_GAPS, 3):
        placed: dict[str, Body] = {}
        try:
            for entry, body in order:
                placed[plain_words(body.name)] = _place(entry, body, placed, cell, gap, rng)
        except _NoRoomError as error:
            problem = error
            continue
        bodies = []
        for entry in scene.objects:
            own = [placed[plain_words(body.name)] for source, body in drawn if source is entry]
            own.sort(key=lambda body: (-body.solid.position[1], body.solid.position[2]))
            bodies += [
                replace(body, name=name) for body, name in zip(own, entry.names(len(own)), strict=True)
            ]
        return Layout(seed, tuple(bodies), draw_sensing(seed))
    raise InputError(f"Cannot lay out the scene for seed {seed}: {problem}.")


def _draw_bodies(entry: Entry, rng: np.random.Generator) -> list[Body]:
    part, bodies = entry.part(), []
    colors = rng.permutation(entry.colors).tolist()
    for index, name in enumerate(entry.names(entry.count.draw_whole(rng))):
        solid = Solid(entry.shape, entry.draw_size(rng), transform((0, 0, 0), _draw_rotation(entry, rng)))
        mass = entry.mass.draw(rng) if entry.mass else max(_volume(solid) * rng.uniform(*DENSITY), 0.001)
        friction = entry.friction.draw(rng) if entry.friction else rng.uniform(*FRICTION)
        color = colors[index % len(colors)]
        bodies.append(
            Body(name, part.kind, color, solid, mass, friction, entry.fixed, part.slots, entry.file)
        )
    return bodies


def _draw_rotation(entry: Entry, rng: np.random.Generator) -> Array:
    if entry.rpy:
        return rotation_from_rpy(entry.rpy)
    if entry.yaw:
        return rotation_z(entry.yaw.draw(rng))
    if entry.position and (
        entry.fixed or entry.shape == "tray" or all(a.min == a.max for a in entry.position)
    ):
        return np.eye(3)
    # A tray looks the same when turned half round, so its slots are told apart only within a quarter turn.
    limit = 0.6 if entry.shape == "tray" else math.pi
    return rotation_z(rng.uniform(-limit, limit))


def _volume(solid: Solid) -> float:
    fill = {"box": 1.0, "cylinder": math.pi / 4, "sphere": math.pi / 6}
    return sum(math.prod(part.size) * fill[part.shape] for part in solid.convex_parts())


def _place(
    entry: Entry, body: Body, placed: dict[str, Body], cell: Cell, gap: float, rng: np.random.Generator
) -> Body:
    others = {other.name: other.solid for other in placed.values()} | {b.name: b.solid for b in cell.fixed}
    base = None
    if entry.on_top_of:
        if (carrier := placed.get(plain_words(entry.on_top_of))) is None:
            raise _NoRoomError(f"{body.name!r} is on top of {entry.on_top_of!r}, which this seed leaves out")
        base = others.pop(carrier.name)
    elif not entry.position:
        others |= {box.name: box.solid for box in cell.keep_out}
    for tries in range(200):
        if entry.position:
            spot = [axis.draw(rng) for axis in entry.position]
        elif base:
            room = (
                np.maximum(base.inner_half(0.0) - body.solid.radius, 0) if base.is_container else np.zeros(2)
            )
            offset = room * rng.uniform(-0.7, 0.7, 2) * (tries > 0 or entry.is_counted)
            spot = list(base.position[:2] + base.rotation[:2, :2] @ offset)
        else:
            spot = _random_spot(entry.region, cell.work_area, body.solid.radius, rng)
        if len(spot) == 2:
            floor = 0.0 if base is None else base.bottom + WALL if base.is_container else base.top
            spot.append(floor - body.solid.bottom)
        solid = body.solid.at(transform(spot, body.solid.rotation))
        if solid.bottom < -_OVERLAP:
            raise _NoRoomError(f"{body.name!r} reaches into the table; its position is that of its centre")
        needed = -_OVERLAP if entry.position or base else gap
        if (blocker := next((n for n, other in others.items() if _near(solid, other, needed)), None)) is None:
            if entry.position and not base and len(entry.position) == 2:
                solid = _onto_floor(solid, list(others.values()))
            return replace(body, solid=solid)
        if base and not base.is_container and not entry.position:
            base = others.pop(blocker)
    raise _NoRoomError(
        f"{body.name!r} overlaps {blocker!r}" if entry.position else f"there is no room for {body.name!r}"
    )


def _random_spot(
    region: Area | None, work_area: Area, radius: float, rng: np.random.Generator
) -> list[float]:
    # Large objects keep most of themselves in the work area.
    half = region.half if region else np.maximum(work_area.half - radius / 2, 0.0)
    return list((region or work_area).centre + half * rng.uniform(-1, 1, 2))


def _near(solid: Solid, other: Solid, gap: float) -> bool:
    if math.dist(solid.position[:2], other.position[:2]) > solid.radius + other.radius + gap:
        return False
    if gap <= 0 and (min(solid.top, other.top) - max(solid.bottom, other.bottom) < _OVERLAP):
        return False
    return not (gap <= 0 and _fits_in(solid, other)) and separation(footprint(solid), footprint(other)) < gap


def _fits_in(solid: Solid, container: Solid) -> bool:
    if not container.is_container:
        return False
    outline = np.pad(footprint(solid), ((0, 0), (0, 1)))
    return bool(container.depth_inside(outline, WALL).min() > -_OVERLAP)


def _onto_floor(solid: Solid, others: list[Solid]) -> Solid:
    """An object given a position within a bowl or tray starts on its floor."""
    floors = [other.bottom + WALL for other in others if _fits_in(solid, other)]
    return solid.at(transform((0, 0, max(floors, default=0.0))) @ solid.T_base_solid)
