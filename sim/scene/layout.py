"""A scene resolved for one seed: every pose, mass, friction and sensor error."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, Mask, rotation_from_rpy, rotation_z, transform
from caprig.robot.model.cell import Area, Cell
from caprig.robot.objects.assembly import Assembly, Linkage, links_of
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.parts import PART, plain_words
from caprig.robot.objects.slots import Slot
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.draws import Draw, generator
from caprig.sim.scene.entry import LIGHTEST, Entry
from caprig.sim.scene.fitting import OVERLAP, clearance, fits_in, is_irregular, lowered_onto, overlapped
from caprig.sim.scene.jointed_layout import random_poses, room_of
from caprig.sim.scene.scene import Scene
from caprig.sim.sensors.sensing import Sensing, draw_sensing

DENSITY = (400.0, 1200.0)
FRICTION = (0.5, 1.1)
RESISTANCE = (1.0, 8.0)
_GAPS = (0.04, 0.03, 0.02, 0.01, 0.003)
"""The room left between random objects: the first of these that the table has."""
_TRIES = 200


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
    resistance: float = 0.0
    """The newtons that move its joint, at its farthest point. With 0, the joint is as its file has it."""
    linkage: Linkage | None = None
    """In a layout, each link of an object with joints is a body. One that a joint moves counts as fixed."""


@dataclass(frozen=True, eq=False)
class Layout:
    seed: int
    bodies: tuple[Body, ...]
    sensing: Sensing
    gap: float = 0.0
    """The room that was left round each object that was placed at random."""

    @property
    def objects(self) -> list[Body]:
        """As the scene lists them: the links of an object with joints are one body."""
        return [self._whole(body) for body in self.bodies if not (body.linkage and body.linkage.is_part)]

    def _whole(self, body: Body) -> Body:
        if not body.linkage:
            return body
        links = [link for link in self.bodies if link.linkage and link.linkage.whole == body.name]
        solid, mass = body.linkage.whole_of(body.solid), sum(link.mass for link in links)
        return replace(body, solid=solid, mass=mass, fixed=links[0].fixed, linkage=None)

    def table_area(self, cell: Cell) -> Area:
        """A table whose edges the cell does not give is wherever the scene puts something."""
        area = cell.table_area
        for solid in () if cell.table else (body.solid for body in self.bodies):
            x, y = solid.position[:2].tolist()
            area = area.holding(Area(x=(x, x), y=(y, y)).grown(max(solid.size)))
        return area


class _NoRoomError(Exception):
    pass


def draw_layout(scene: Scene, cell: Cell, seed: int, attempt: int = 0) -> Layout:
    """A later `attempt` gives another layout for the same seed."""
    scene, rng = scene.for_seed(seed), generator(seed, f"layout {attempt}")
    drawn = [(entry, body) for entry in scene.objects for body in _draw_bodies(entry, rng)]
    # Given positions go first, then the large; whatever starts on another object comes after it.
    order = sorted(drawn, key=lambda d: (len(scene.beneath(d[0])), not d[0].position, -d[1].solid.radius))
    for gap in np.repeat(_GAPS, 3):
        placed: dict[str, Body] = {}
        try:
            for entry, body in order:
                placed[plain_words(body.name)] = replace(
                    body, solid=_place(entry, body, placed, cell, gap, rng)
                )
        except _NoRoomError as error:
            culprit, problem = entry, error
            continue
        bodies = []
        for entry in scene.objects:
            own = [placed[plain_words(body.name)] for source, body in drawn if source is entry]
            own.sort(key=lambda body: (-body.solid.position[1], body.solid.position[2]))
            bodies += [
                replace(body, name=name) for body, name in zip(own, entry.names(len(own)), strict=True)
            ]
        return Layout(
            seed, tuple(link for body in bodies for link in _links(body)), draw_sensing(seed), float(gap)
        )
    raise InputError(f"{scene.lead(culprit)}Cannot lay out the scene for seed {seed}: {problem}.")


def _draw_bodies(entry: Entry, rng: np.random.Generator) -> list[Body]:
    part, bodies = entry.part(), []
    colors = rng.permutation(entry.colors).tolist()
    for index, name in enumerate(entry.names(entry.count.draw_whole(rng))):
        model = part.sized(entry.draw_size(rng))
        solid = Solid(model, transform((0, 0, 0), _draw_rotation(entry, model, rng)))
        solid = Solid(entry.draw_joints(model, rng), solid.T_base_solid)
        mass = _draw_mass(entry, solid.model, rng)
        friction = entry.friction.draw(rng) if entry.friction else rng.uniform(*FRICTION)
        color = colors[index % len(colors)]
        slots = entry.asset.slots(solid.size) if entry.asset else part.slots
        resistance = _draw_resistance(entry, model, rng)
        bodies.append(Body(name, part.kind, color, solid, mass, friction, entry.is_fixed, slots, resistance))
    return bodies


def _links(body: Body) -> list[Body]:
    links = links_of(body.name, body.solid)
    weights = np.array([linkage.link.mass or 0.0 for linkage, _ in links])
    weights = weights if weights.all() else np.array([solid.model.volume for _, solid in links])
    return [
        replace(
            body,
            name=linkage.name,
            kind=PART if linkage.is_part else body.kind,
            solid=solid,
            mass=body.mass * weight / weights.sum(),
            fixed=body.fixed or linkage.index > 0,
            slots=linkage.link.slots,
            linkage=linkage,
        )
        for (linkage, solid), weight in zip(links, weights.tolist(), strict=True)
    ] or [body]


def _draw_resistance(entry: Entry, model: ObjectModel, rng: np.random.Generator) -> float:
    if entry.resistance:
        return entry.resistance.draw(rng)
    joints = model.joints.values() if isinstance(model, Assembly) else ()
    is_given = any(joint.friction or joint.damping or joint.stiffness for joint in joints)
    return rng.uniform(*RESISTANCE) if joints and not is_given else 0.0


def _draw_mass(entry: Entry, model: ObjectModel, rng: np.random.Generator) -> float:
    if entry.mass:
        return entry.mass.draw(rng)
    return entry.file_mass or max(model.volume * rng.uniform(*DENSITY), LIGHTEST)


def _draw_rotation(entry: Entry, model: ObjectModel, rng: np.random.Generator) -> Array:
    if entry.rpy == "any":
        poses = model.resting_poses
        pose = poses[rng.choice(len(poses), p=[pose.chance for pose in poses])]
        return rotation_z(rng.uniform(-math.pi, math.pi)) @ pose.rotation
    if entry.rpy:
        return rotation_from_rpy(entry.rpy)
    yaws = yaws_of(entry)
    return rotation_z(yaws.draw(rng)) if entry.yaw or yaws.max else np.eye(3)


def yaws_of(entry: Entry) -> Draw:
    """For an entry without `rpy`."""
    if entry.yaw:
        return entry.yaw
    if entry.position and (
        entry.fixed or entry.shape == "tray" or all(a.min == a.max for a in entry.position)
    ):
        return Draw(min=0, max=0)
    # A tray looks the same when turned half round, so its slots are told apart only within a quarter turn.
    limit = 0.6 if entry.shape == "tray" else math.pi
    return Draw(min=-limit, max=limit)


def _place(
    entry: Entry, body: Body, placed: dict[str, Body], cell: Cell, gap: float, rng: np.random.Generator
) -> Solid:
    links = {plain_words(link.name): link for other in placed.values() for link in _links(other)}
    others = {link.name: link.solid for link in links.values()} | {b.name: b.solid for b in cell.fixed}
    rooms = {name: other.solid for name, other in placed.items()} | {b.name: b.solid for b in cell.fixed}
    taken = [*map(room_of, rooms.values()), *(box.solid for box in cell.keep_out)]
    if entry.has_joints and not (entry.position or entry.on_top_of):
        yaws = Draw(min=body.solid.yaw, max=body.solid.yaw) if entry.rpy else yaws_of(entry)
        if posed := next(random_poses(body.solid, entry.region, yaws, cell, taken, gap, rng), None):
            return posed
        raise _NoRoomError(f"there is no room for {body.name!r} to open within the work area")
    if entry.on_top_of:
        if (carrier := links.get(plain_words(entry.on_top_of))) is None:
            raise _NoRoomError(f"{body.name!r} is on top of {entry.on_top_of!r}, which this seed leaves out")
        return _on_top(entry, body, others.pop(carrier.name), others, rng)
    if entry.position:
        for _ in range(_TRIES):
            spot = [axis.draw(rng) for axis in entry.position]
            solid = _standing(body.solid, spot, 0.0)
            solid = _onto_floor(solid, list(others.values())) if len(spot) == 2 else solid
            if solid.bottom < -OVERLAP:
                raise _NoRoomError(
                    f"{body.name!r} reaches into the table; its position is that of its centre"
                )
            blocker = overlapped(solid, others)
            if blocker is None and (body.fixed or _is_over_table(solid.position[:2], cell)):
                return solid
        raise _NoRoomError(
            f"{body.name!r} " + (f"overlaps {blocker!r}" if blocker else "is off the cell's table")
        )
    centre, half = random_region(entry, body.solid, cell)
    spots = centre + half * rng.uniform(-1, 1, (_TRIES, 2))
    spots, outline = spots[_is_over_table(spots, cell)], footprint(body.solid)
    is_apart = np.array([separation(outline, footprint(other), spots) >= gap for other in taken], bool)
    is_apart = is_apart.reshape(len(taken), len(spots))
    for spot in spots[is_apart.all(axis=0)]:
        return _standing(body.solid, list(spot), 0.0)
    # A region may lie under a roof, or within the outline of a fixed mesh.
    loose = {
        name for name, other in placed.items() if not other.fixed or isinstance(other.solid.model, Assembly)
    }
    is_roof = [
        bool(entry.region) and name not in loose and (other.bottom > OVERLAP or is_irregular(other))
        for name, other in rooms.items()
    ] + [False] * len(cell.keep_out)
    roofs = list(compress(taken, is_roof))
    for spot in spots[is_apart[~np.array(is_roof, bool)].all(axis=0)]:
        solid = _standing(body.solid, list(spot), 0.0)
        if all(clearance(solid, roof) >= gap for roof in roofs):
            return solid
    raise _NoRoomError(f"there is no room for {body.name!r}")


def _is_over_table(spots: Array, cell: Cell) -> Mask:
    """For points (..., 2)."""
    if cell.table is None:
        return np.ones(spots.shape[:-1], bool)
    return np.asarray((np.abs(spots - cell.table.centre) <= cell.table.half).all(axis=-1))


def random_region(entry: Entry, solid: Solid, cell: Cell) -> tuple[Array, Array]:
    """Its centre and half extents. Large objects keep most of themselves in the work area."""
    half = entry.region.half if entry.region else np.maximum(cell.work_area.half - solid.radius / 2, 0.0)
    return (entry.region or cell.work_area).centre, half


def _on_top(
    entry: Entry, body: Body, base: Solid, others: dict[str, Solid], rng: np.random.Generator
) -> Solid:
    """On its middle, and so on whatever is there already; in a container, anywhere on its floor."""
    for tries in range(_TRIES):
        spread = rng.uniform(-1, 1, 2) * (tries > 0 or entry.is_counted)
        spot = [axis.draw(rng) for axis in entry.position or ()]
        solid = _standing(body.solid, spot or _spot_on(base, body.solid, spread), 0.0)
        # What is too long for a mesh's cavity lies across its rim.
        if base.opens_upwards and not is_irregular(base) and not fits_in(solid, base):
            continue
        laid = solid if len(spot) == 3 else _laid_on(solid, base)
        if laid is None:
            continue
        if (blocker := overlapped(laid, others)) is None:
            return laid
        if not base.opens_upwards and not entry.position:
            base = others.pop(blocker)
    raise _NoRoomError(f"there is no room for {body.name!r} on {entry.on_top_of!r}")


def _spot_on(base: Solid, solid: Solid, spread: Array) -> list[float]:
    """Over its middle. `spread` (2,) runs from -1 to 1 across the room that there is in a container."""
    if not base.opens_upwards:
        return list(base.position[:2])
    cavity = base.interior
    height = (cavity.rim + cavity.floor) / 2 - cavity.underside if is_irregular(base) else 0.0
    offset = spread * np.maximum(base.inner_half(height) - solid.radius, 0)
    return list(base.opening_centre[:2] + base.T_base_interior[:2, :2] @ offset)


def _standing(solid: Solid, spot: list[float], floor: float) -> Solid:
    """With its centre at (x, y, z), or over (x, y) and its underside on the floor."""
    return solid.at(transform([*spot, floor - solid.bottom][:3], solid.rotation))


def _onto_floor(solid: Solid, others: list[Solid]) -> Solid:
    """An object given a position within a container starts on its floor."""
    laid = [_laid_on(solid, other) for other in others if fits_in(solid, other)]
    return max(filter(None, laid), key=lambda solid: solid.bottom, default=solid)


def _laid_on(solid: Solid, base: Solid) -> Solid | None:
    """Straight above or below where it is, on the base or in it."""
    if is_irregular(base):
        return lowered_onto(solid, base)
    level = base.bottom + WALL if base.opens_upwards else base.top
    return solid.at(transform((0, 0, level - solid.bottom)) @ solid.T_base_solid)
