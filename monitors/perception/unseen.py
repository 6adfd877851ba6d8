"""Growing a partly hidden solid into the space that the camera cannot see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from caprig.monitors.perception.primitives import Piece, interior, is_tilted, seen_through
from caprig.monitors.perception.view import View
from caprig.robot.geometry.transforms import Array, transform, vec3
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

_LARGEST_BLOCK = 0.07
_NEGLIGIBLE = 0.0015


@dataclass(frozen=True)
class Surroundings:
    view: View
    support: float | None
    """The height of what the solid stands on, if it is level and stands on something."""
    others: Sequence[Solid]

    def has_room_for(self, solid: Solid) -> bool:
        if solid.bottom < -WALL or seen_through(self.view, solid):
            return False
        inside = interior(solid)
        return not any(
            (other.distance(inside) < -WALL / 2).mean() > 0.08
            for other in self.others
            if math.dist(other.position[:2], solid.position[:2]) < other.radius + solid.radius
        )


def squared_off(piece: Piece, around: Surroundings) -> Piece:
    """A partly hidden block as deep as it is wide, if nothing in view says otherwise."""
    solid = piece.solid
    size = np.array(solid.size)
    if (
        solid.shape != "box"
        or size.max() > _LARGEST_BLOCK
        or (size[2] < size.max() / 3 and not is_tilted(solid))
    ):
        return piece
    doubtful = np.array([True, True, is_tilted(solid)])
    for width in np.sort(size)[:0:-1]:
        if (size[doubtful] < 0.88 * width).any():
            least = np.where(doubtful, np.maximum(size, width), size)
            fitted = enlarged(piece, (least, least), around)
            if fitted.misfit < piece.misfit + 0.3:
                return fitted
    return piece


def enlarged(piece: Piece, sizes: tuple[Array, Array], around: Surroundings) -> Piece:
    """The piece grown into space that the camera cannot see; its misfit is infinite if there is none."""
    solid = piece.solid
    size = np.clip(solid.size, *sizes)
    growth = np.maximum(size - solid.size, 0.0) / 2
    # Away from the camera comes first, since the near faces are the ones that usually show.
    away = -np.sign(solid.to_local(around.view.eye))
    best = replace(piece, misfit=math.inf)
    for sides in product(*((1, -1) if amount > _NEGLIGIBLE else (0,) for amount in growth)):
        start = Solid(SHAPES[solid.shape](vec3(size)), solid.T_base_solid @ transform(growth * away * sides))
        fitted = piece.refitted(start, sizes, around.support, is_tilted(solid))
        if fitted.misfit < best.misfit and around.has_room_for(fitted.solid):
            best = fitted
        if best.misfit < piece.misfit + 0.1:
            break
    return best
