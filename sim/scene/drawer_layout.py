"""Where a drawer's cabinet may stand."""

from collections.abc import Iterable, Iterator

import numpy as np

from caprig.robot.geometry.transforms import Array, rotation_z, transform
from caprig.robot.model.cell import Area, Cell
from caprig.robot.objects.drawer import Drawer
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.draws import Draw
from caprig.sim.scene.entry import Entry

RESISTANCE = (1.0, 8.0)
"""In newtons, where the scene gives none."""
_FINGERS = 0.02
_OVERHANG = 0.04
"""How far a cabinet may stand out of the work area."""
_TRIES = 2000


def room_of(solid: Solid) -> Solid:
    """What objects that are placed at random keep clear of."""
    return solid.swept(_FINGERS) if isinstance(solid, Drawer) else solid


def pieces_of(name: str, solid: Solid) -> dict[str, Solid]:
    """All that another object can overlap, by name."""
    if not isinstance(solid, Drawer):
        return {name: solid}
    words = ("top", "back", "right side", "left side", "handle", "right post", "left post")
    parts = zip(words, (*solid.panels, *solid.handle), strict=True)
    return {name: solid} | {f"{name} ({word})": part for word, part in parts}


def given_poses(entry: Entry, drawer: Drawer, rng: np.random.Generator) -> Iterator[Drawer]:
    """The entry's position is the cabinet's."""
    for _ in range(_TRIES // 10):
        yield _standing(drawer, np.array([axis.draw(rng) for axis in entry.position or ()]), drawer.yaw)


def random_poses(
    entry: Entry,
    drawer: Drawer,
    yaws: Draw,
    cell: Cell,
    others: Iterable[Solid],
    gap: float,
    rng: np.random.Generator,
) -> Iterator[Drawer]:
    """Those with room to open, and with the handle in the work area all the way."""
    area, region = cell.work_area, entry.region or cell.work_area
    outlines = [footprint(other) for other in others]
    for _ in range(_TRIES):
        posed = _standing(drawer, region.centre + region.half * rng.uniform(-1, 1, 2), yaws.draw(rng))
        ends = np.array([posed.slid_to(end).handle[0].position[:2] for end in (0.0, posed.travel)])
        if _within(ends, area, 0.0) and (entry.region or _within(footprint(posed.cabinet), area, _OVERHANG)):
            outline = footprint(room_of(posed))
            if all(separation(outline, other) >= gap for other in outlines):
                yield posed


def _within(points: Array, area: Area, margin: float) -> bool:
    return bool((np.abs(points - area.centre) <= area.half + margin).all())


def _standing(drawer: Drawer, spot: Array, yaw: float) -> Drawer:
    size = drawer.cabinet.size
    T_base_cabinet = transform((*spot, size[2] / 2), rotation_z(yaw))
    return Drawer.in_cabinet(size, T_base_cabinet, drawer.opening / drawer.travel)
