"""The objects in one levelled frame, from its colour and depth alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from caprig.monitors.perception.catalogue import colors_of, identified, in_a_row
from caprig.monitors.perception.clutter import cluttered_objects
from caprig.monitors.perception.colors import Colors
from caprig.monitors.perception.plain import plain_objects
from caprig.monitors.perception.primitives import Piece, is_tilted
from caprig.monitors.perception.stereo.segments import stereo_objects
from caprig.monitors.perception.stereo.softness import is_soft
from caprig.monitors.perception.support import settled, support_of, up_to_its_load
from caprig.monitors.perception.tabletop import over_the_table
from caprig.monitors.perception.unseen import Surroundings
from caprig.monitors.perception.view import View, view_of
from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.parts import Part
from caprig.robot.objects.solid import Solid


@dataclass(frozen=True, eq=False)
class Detection:
    mask: Mask
    """Its pixels in the whole image."""
    solid: Solid
    color: str
    parts: tuple[Part, ...]
    """The catalogue entries that it could be, best first."""
    residual: float
    """The rms distance of its points from the solid."""


def detect(
    frame: Frame, catalogue: Sequence[Part] = (), within: Mask | None = None, known: Sequence[Solid] = ()
) -> list[Detection]:
    """The objects that show in the pixels `within`, or else anywhere on the table, lowest first.

    Other pixels may still hide a part of an object. `known` solids may carry or hold the new ones.
    """
    if within is not None and not within.any():
        return []
    view = view_of(frame, within)
    if within is None:
        view = replace(view, wanted=view.wanted & over_the_table(view))
    pieces = stereo_objects(view, known) if is_soft(frame) else _crisp_objects(view, catalogue, known)
    # What stands in a container seems to reach as low as the container does.
    pieces.sort(key=lambda piece: piece.solid.bottom - WALL * piece.solid.is_container)
    return _completed(view, pieces, catalogue, known)


def _crisp_objects(view: View, catalogue: Sequence[Part], known: Sequence[Solid]) -> list[Piece]:
    pieces = plain_objects(view, catalogue)
    free = view.wanted.copy()
    for piece in pieces:
        free.put(piece.pixels, False)
    pieces = [replace(piece, pixels=_claim(view, piece, free)) for piece in pieces]
    return pieces + cluttered_objects(view, free, [*known, *(piece.solid for piece in pieces)])


def _claim(view: View, piece: Piece, free: Mask) -> Pixels:
    """The piece's pixels and the free ones on its surface, such as its foot or floor, which it takes."""
    solid = piece.solid
    rows, columns = np.divmod(piece.pixels, free.shape[1])
    top, left = max(rows.min() - 3, 0), max(columns.min() - 3, 0)
    window = np.s_[top : rows.max() + 4, left : columns.max() + 4]
    alike = view.family[window] == view.family.take(piece.pixels[0])
    rows, columns = np.nonzero(free[window] & (alike | view.raised[window]))
    nearby = (rows + top) * free.shape[1] + columns + left
    reach = np.where(view.raised.take(nearby), WALL + 2 * piece.evidence.noise, 2 * piece.evidence.noise)
    taken = nearby[solid.distance(view.points_at(nearby)) < reach]
    free.put(taken, False)
    return np.concatenate([piece.pixels, taken])


def _completed(
    view: View, pieces: list[Piece], catalogue: Sequence[Part], known: Sequence[Solid]
) -> list[Detection]:
    """Fills in what the camera cannot see from supports, loads and the catalogue, working upwards."""
    detections: list[Detection] = []
    while pieces:
        piece = pieces.pop(0)
        colors = colors_of(_own_colors(view, piece), catalogue)
        if whole := next((d for d in detections if d.color in colors and _is_part_of(piece, d.solid)), None):
            whole.mask[view.window] |= view.mask(piece.pixels)
            continue
        below, above = [*known, *(found.solid for found in detections)], [other.solid for other in pieces]
        support = support_of(piece.solid, below)
        piece = up_to_its_load(settled(view, piece, support), above)
        resting = abs(piece.solid.bottom - support.height) < WALL and not is_tilted(piece.solid)
        around = Surroundings(view, support.height if resting else None, [*below, *above])
        parts = _parts_in(colors, catalogue)
        piece, matches = identified(piece, parts, around)
        row = [] if matches else in_a_row(view, piece, parts)
        for one in row:
            # The parts of a row need not all have the colour that most of it has.
            own = list(dict.fromkeys([*colors_of(_own_colors(view, one), catalogue), *colors]))
            named, matching = identified(one, _parts_in(own, catalogue), replace(around, support=None))
            detections.append(_detection(view, named, own, matching))
        detections += [] if row else [_detection(view, piece, colors, matches)]
    return detections


def _parts_in(colors: list[str], catalogue: Sequence[Part]) -> list[Part]:
    return list(dict.fromkeys(part for color in colors for part in catalogue if color in part.colors))


def _own_colors(view: View, piece: Piece) -> Colors:
    """Its colours, without its foot, where the table's creep in."""
    clear = piece.pixels[view.raised.take(piece.pixels)]
    return view.colors_at(clear if len(clear) > len(piece.pixels) / 4 else piece.pixels)


def _is_part_of(piece: Piece, solid: Solid) -> bool:
    """Whether the piece shows more of a solid that has since been completed."""
    if solid.shape == "mesh" or math.dist(solid.position, piece.solid.position) > max(solid.size):
        return False
    return bool((np.abs(solid.distance(piece.evidence.points)) < 3 * piece.evidence.noise).mean() > 0.85)


def _detection(view: View, piece: Piece, colors: list[str], parts: tuple[Part, ...]) -> Detection:
    color = next(color for color in colors if not parts or color in parts[0].colors)
    mask = np.zeros(view.frame.depth.shape, bool)
    mask[view.window] = view.mask(piece.pixels)
    return Detection(mask, piece.solid, color, parts, piece.residual)
