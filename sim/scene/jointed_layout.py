"""Where an object with joints may stand."""

from collections.abc import Iterable, Iterator

import numpy as np

from caprig.robot.geometry.transforms import Array, apply, rotation_z, transform, vec3
from caprig.robot.model.cell import Area, Cell
from caprig.robot.objects.assembly import as_assembly, links_of, pieces_of, swept
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.draws import Draw

_FINGERS = 0.02
_OVERHANG = 0.04
"""How far what stands still may be out of the work area."""
_TRIES, _EDGE = 2000, 0.005


def room_of(solid: Solid) -> Solid:
    """What objects that are placed at random keep clear of: all that its links can reach."""
    boxes = [
        swept(piece, linkage.link.joint, linkage.value, _FINGERS / 2) if linkage.link.joint else piece
        for linkage, piece in links_of("", solid)
    ]
    if not boxes:
        return solid
    points = solid.to_local(np.vstack([apply(box.T_base_solid, box.model.corners) for box in boxes]))
    low, high = points.min(axis=0), points.max(axis=0)
    return Solid(Box(vec3(high - low)), solid.T_base_solid @ transform((low + high) / 2))


def random_poses(
    solid: Solid,
    region: Area | None,
    yaws: Draw,
    cell: Cell,
    others: Iterable[Solid],
    gap: float,
    rng: np.random.Generator,
) -> Iterator[Solid]:
    """Those with room to open, and with each link's leading edge in the work area all the way."""
    area, outlines = cell.work_area, [footprint(other) for other in others]
    solid = solid.at(transform((0, 0, -solid.bottom + solid.position[2]), solid.rotation))
    room, edges, root = room_of(solid), _leading_edges(solid), footprint(pieces_of(solid)[0])
    for _ in range(_TRIES):
        spot = (region or area).centre + (region or area).half * rng.uniform(-1, 1, 2)
        T = transform((*spot, 0), rotation_z(yaws.draw(rng) - solid.yaw))
        stands_within = region or _within(apply(T, np.pad(root, ((0, 0), (0, 1)))), area, _OVERHANG)
        if stands_within and _within(apply(T, edges), area, 0.0):
            outline = footprint(room.at(T @ room.T_base_solid))
            if all(separation(outline, other) >= gap for other in outlines):
                yield solid.at(T @ solid.T_base_solid)


def _leading_edges(solid: Solid) -> Array:
    """Where a hand would take each link, at both ends of its travel."""
    model = as_assembly(solid.model)
    points = []
    for index, joint in model.joints.items():
        corners = model.links[index].model.corners
        ahead = corners @ joint.axis * np.sign(joint.value_at(1))
        leads = np.linalg.norm(joint.velocities(corners), axis=1) if joint.is_hinge else ahead
        edge = corners[leads > leads.max() - _EDGE].mean(axis=0)
        for share in (0, 1):
            piece = model.posed({index: joint.value_at(share)}).pieces[index]
            points.append(apply(solid.T_base_solid @ piece.T_base_solid, edge))
    return np.array(points)


def _within(points: Array, area: Area, margin: float) -> bool:
    return bool((np.abs(points[:, :2] - area.centre) <= area.half + margin).all())
