"""What is allowed in a scene, and may still not be what its writer wants."""

from collections.abc import Iterator

from caprig.robot.model.cell import Cell
from caprig.sim.scene.entry import Entry
from caprig.sim.scene.scene import Scene

_MARGIN = 0.1
"""The arm and the camera usually manage this much beyond the work area."""
_CONTAINERS = ("bowl", "tray")


def scene_warnings(scene: Scene, cell: Cell) -> list[str]:
    return [*_about_reach(scene, cell), *_about_files(scene)]


def _about_files(scene: Scene) -> Iterator[str]:
    for entry in scene.objects:
        if entry.asset and entry.asset.held_joints:
            joints = ", ".join(entry.asset.held_joints)
            yield f"{scene.lead(entry)}{entry.name!r} has joints that are held at zero: {joints}."
        if entry.asset and entry.asset.lost:
            yield f"{scene.lead(entry)}{entry.asset.lost[0]}, so {entry.name!r} does without."


def _about_reach(scene: Scene, cell: Cell) -> list[str]:
    """No error, since a task may be about just that. Fixed scenery may stand anywhere."""
    area = cell.work_area
    bounds = f"x {area.x[0]:g} to {area.x[1]:g}, y {area.y[0]:g} to {area.y[1]:g}"
    return [
        f"{scene.lead(entry)}{entry.name!r} is {outside:.2f} m outside the work area ({bounds}), "
        "so the arm may not reach it and the camera may not see it."
        for entry in scene.objects
        if (not entry.fixed or entry.shape in _CONTAINERS) and (outside := _outside(entry, cell)) > _MARGIN
    ]


def _outside(entry: Entry, cell: Cell) -> float:
    """At the nearest of the places that it can be given. A handle is far from its object's centre."""
    if entry.position:
        spans = [(axis.min, axis.max) for axis in entry.position[:2]]
    elif entry.region:
        spans = [entry.region.x, entry.region.y]
    else:
        return 0.0
    pairs = zip(spans, (cell.work_area.x, cell.work_area.y), strict=True)
    beyond = max(max(first - high, low - last) for (first, last), (low, high) in pairs)
    return beyond - entry.has_joints * max(extent.max for extent in entry.extents[:2])
