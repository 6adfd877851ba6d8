"""What an object rests on, which also tells where its hidden underside is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caprig.monitors.perception.primitives import Piece, is_tilted
from caprig.monitors.perception.view import View
from caprig.robot.footprint import depth_within, footprint, separation
from caprig.robot.geometry import transform, vec3
from caprig.robot.shapes import WALL, Solid

_TOUCHING = 0.008
_MAX_SLENDERNESS = 4.0
_MAX_OVERHANG_SHADOW = 0.04


class Support(NamedTuple):
    height: float
    carrier: int | None = None
    """An index into the other solids; None for the table."""
    inside: bool = False


def support_of(solid: Solid, others: Sequence[Solid], slack: float = _TOUCHING) -> Support:
    """The highest surface under the solid, at most `slack` above its underside."""
    options = [Support(0.0)]
    for index, other in enumerate(others):
        if np.hypot(*(solid.position - other.position)[:2]) > solid.radius + other.radius:
            continue
        if other.is_container and solid.radius < other.radius and solid.bottom < other.top - WALL:
            if other.depth_inside(solid.position[None], other.size[2])[0] > 0:
                options.append(Support(other.bottom + WALL, index, inside=True))
        elif other.top < min(solid.bottom + slack, solid.position[2]):
            under_centre = depth_within(footprint(other), solid.position[:2]) > 0
            bridged = solid.bottom - other.top < slack
            if under_centre or (bridged and separation(footprint(solid), footprint(other)) < -0.005):
                options.append(Support(other.top, index))
    return max(options, key=lambda option: option.height)


def settled(view: View, piece: Piece, support: Support) -> Piece:
    """The piece reaching down to its support, unless the camera shows a gap between them."""
    solid = piece.solid
    if is_tilted(solid) or not _is_prism(solid):
        return piece
    touching = solid.bottom - support.height < _TOUCHING
    plausible = solid.top - support.height < _MAX_SLENDERNESS * max(*solid.size, 0.02)
    if touching or (plausible and (support.inside or _foot_is_hidden(view, solid))):
        return replace(piece, solid=between(solid, support.height, solid.top))
    return piece


def raised_to(piece: Piece, load: Solid) -> Piece:
    """The piece reaching up to its load, if the load hides its top."""
    solid, points = piece.solid, piece.evidence.points
    if is_tilted(load) or not _is_prism(solid) or not 0 < load.bottom - solid.top < _MAX_OVERHANG_SHADOW:
        return piece
    inset = -between(solid, -1.0, 2.0).distance(points)
    sees_top = (inset > 3 * piece.evidence.noise + 0.001).sum() > 5
    return piece if sees_top else replace(piece, solid=between(solid, solid.bottom, load.bottom))


def between(solid: Solid, bottom: float, top: float) -> Solid:
    """An upright solid stretched to these heights."""
    height = max(top - bottom, WALL / 2)
    centre = (*solid.position[:2], bottom + height / 2)
    return Solid(solid.shape, vec3((*solid.size[:2], height)), transform(centre, solid.rotation))


def _is_prism(solid: Solid) -> bool:
    return solid.shape != "sphere" and solid.tilt < 0.01


def _foot_is_hidden(view: View, solid: Solid) -> bool:
    towards = (view.eye - solid.position) * (1.0, 1.0, 0.0)
    towards /= max(float(np.linalg.norm(towards)), 1e-9)
    across = np.array([-towards[1], towards[0], 0.0])
    front = solid.position + towards * solid.reach(towards)
    probes = front + np.outer((-0.5, 0.0, 0.5), across * solid.reach(across))
    probes[:, 2] = solid.bottom - WALL
    return bool((view.clearance(probes) < -_TOUCHING).sum() >= 2)
