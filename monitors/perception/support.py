"""What an object rests on, which also tells where its hidden underside is."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caprig.monitors.perception.primitives import Piece, between, is_prism, is_tilted
from caprig.monitors.perception.view import View
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.footprint import depth_within, footprint, separation
from caprig.robot.objects.solid import Solid

RESTING = 0.015
"""In a real frame, an underside this near a surface rests on it."""
_TOUCHING = 0.008
_SUNK = 0.02
_MAX_SLENDERNESS = 4.0
_MAX_OVERHANG_SHADOW = 0.04
_GRAZING = 0.2
"""The tangent of the angle from straight above within which a solid's sides give no reliable depth."""


class Support(NamedTuple):
    height: float
    carrier: int | None = None
    """An index into the other solids; None for the table."""
    inside: bool = False


def support_of(solid: Solid, others: Sequence[Solid], slack: float = _TOUCHING) -> Support:
    """The highest surface under the solid's centre, or under an edge that is within `slack` of it."""
    options = [Support(0.0)]
    for index, other in enumerate(others):
        if np.hypot(*(solid.position - other.position)[:2]) > solid.radius + other.radius:
            continue
        if other.is_container and solid.radius < other.radius and solid.bottom < other.top - WALL:
            if other.depth_inside(solid.position[None], other.size[2])[0] > 0:
                options.append(Support(other.bottom + WALL, index, inside=True))
        elif _is_a_cup_round(solid, other):
            options.append(Support(other.bottom + WALL, index, inside=True))
        elif other.top < solid.position[2]:
            under_centre = depth_within(footprint(other), solid.position[:2]) > 0
            bridged = abs(solid.bottom - other.top) < slack
            if under_centre or (bridged and separation(footprint(solid), footprint(other)) < -0.005):
                options.append(Support(other.top, index))
    return max(options, key=lambda option: option.height)


def _is_a_cup_round(solid: Solid, other: Solid) -> bool:
    """Two things cannot share one space, so what reaches down into the middle of another shows it hollow."""
    if other.shape not in ("mesh", "cylinder") or is_tilted(other) or other.rolls:
        return False
    sunk = other.bottom + WALL / 2 < solid.bottom < other.top - _SUNK and solid.top > other.position[2]
    narrower = min(solid.size[:2]) < 0.8 * min(other.size[:2]) and solid.radius < other.radius
    return (
        sunk
        and narrower
        and bool(depth_within(footprint(other), solid.position[:2]) > min(other.size[:2]) / 4)
    )


def settled(view: View, piece: Piece, support: Support) -> Piece:
    """The piece reaching down to its support, unless the camera shows a gap between them."""
    solid = piece.solid
    if not is_prism(solid):
        return piece
    touching = solid.bottom - support.height < _TOUCHING
    plausible = solid.top - support.height < _MAX_SLENDERNESS * max(*solid.size, 0.02)
    if touching or (plausible and (support.inside or _foot_is_hidden(view, solid))):
        return replace(piece, solid=between(solid, support.height, solid.top))
    return piece


def up_to_its_load(piece: Piece, others: Sequence[Solid]) -> Piece:
    """The piece reaching just to the underside of what stands on it, if that hides its top."""
    solid, points = piece.solid, piece.evidence.points
    highest = float(points[:, 2].max())
    loads = [
        other.bottom
        for other in others
        if other.bottom - _MAX_OVERHANG_SHADOW < highest < other.position[2]
        and math.dist(other.position[:2], solid.position[:2]) < other.radius + solid.radius / 2
        and not is_tilted(other)
    ]
    if not loads or min(loads) < highest - _TOUCHING or not is_prism(solid) or solid.is_container:
        return piece
    inset = -between(solid, -1.0, 2.0).distance(points)
    sees_top = (inset > 2.5 * piece.evidence.noise + 0.001).sum() > 5
    return piece if sees_top else replace(piece, solid=between(solid, solid.bottom, min(loads)))


def _foot_is_hidden(view: View, solid: Solid) -> bool:
    towards = (view.eye - solid.position) * (1.0, 1.0, 0.0)
    towards /= max(float(np.linalg.norm(towards)), 1e-9)
    across = np.array([-towards[1], towards[0], 0.0])
    front = solid.position + towards * solid.reach(towards)
    if (view.eye - front) @ towards < _GRAZING * (view.eye[2] - solid.bottom):
        return True
    probes = front + np.outer((-0.5, 0.0, 0.5), across * solid.reach(across))
    probes[:, 2] = solid.bottom - WALL
    return bool((view.clearance(probes) < -_TOUCHING).sum() >= 2)
