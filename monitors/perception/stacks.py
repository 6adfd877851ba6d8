"""Finding the storeys of a stack that shows no crease between them."""

import numpy as np

from caprig.monitors.perception.colors import likeness, palette
from caprig.monitors.perception.irregular import loose_fit
from caprig.monitors.perception.peel import MIN_PIXELS
from caprig.monitors.perception.primitives import Piece
from caprig.monitors.perception.regions import shared_between
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels

_MIN_STOREY = 0.02
_NO_SINGLE_SHAPE = 3.0
_WIDEST_BLOCK = 0.08
_PLAIN = 0.7


def storeys_of(view: View, pixels: Pixels, most: int = 5) -> list[Piece]:
    """One solid for the pixels, or one for each storey if they show a stack."""
    whole = loose_fit(view, pixels)
    if whole.solid.is_container or most == 1 or (cut := _color_change(view, whole)) is None:
        return [whole]
    # Bands on one can or carton change colour too, so only plain blocks are parted on colour alone.
    if max(whole.solid.size[:2]) < _WIDEST_BLOCK and (halves := _halves(view, pixels, cut)):
        base, loads = loose_fit(view, halves[0]), storeys_of(view, halves[1], most - 1)
        if _is_plain_block(view, loads[0]):
            bases = [base] if _is_plain_block(view, base) else storeys_of(view, halves[0], most - 1)
            if _is_plain_block(view, bases[-1]):
                return [*bases, *loads]
    if whole.solid.shape == "mesh" and whole.misfit > _NO_SINGLE_SHAPE:
        # The lower object's lid may have a colour of its own, and lie just above the change.
        for level in (cut, cut + 0.006, cut + 0.012):
            if (halves := _halves(view, pixels, level)) and _is_stackable(base := loose_fit(view, halves[0])):
                loads = storeys_of(view, halves[1], most - 1)
                if _is_stackable(loads[0]):
                    return [base, *loads]
    return [whole]


def _is_stackable(piece: Piece) -> bool:
    return piece.solid.shape in ("box", "cylinder") and min(piece.solid.size) > _MIN_STOREY


def _is_plain_block(view: View, piece: Piece) -> bool:
    points = piece.evidence.points
    width, height = np.ptp(points[:, :2], axis=0).max(), np.ptp(points[:, 2])
    plain = palette(view.colors_at(piece.pixels)).max() > _PLAIN
    return bool(plain and width > _MIN_STOREY and 0.35 < height / width < 1.6)


def _color_change(view: View, whole: Piece) -> float | None:
    """The height at which its colour changes most, if that is much."""
    read = whole.pixels[view.wanted.take(whole.pixels)]
    heights, colors = view.points_at(read)[:, 2], view.colors_at(read)
    changes = []
    for cut in np.arange(whole.solid.bottom + _MIN_STOREY, whole.solid.top - _MIN_STOREY, 0.003):
        below, above = (np.abs(heights - cut - side * _MIN_STOREY) < _MIN_STOREY for side in (-1, 1))
        if min(below.sum(), above.sum()) > 2 * MIN_PIXELS:
            changes.append((likeness(palette(colors[below]), palette(colors[above])), float(cut)))
    return min(changes)[1] if changes and min(changes)[0] < 0.6 else None


def _halves(view: View, pixels: Pixels, level: float) -> list[Pixels]:
    """The pixels below and above a height, or nothing if either are too few to fit."""
    read = pixels[view.wanted.take(pixels)]
    lower = view.points_at(read)[:, 2] <= level
    if min(lower.sum(), (~lower).sum()) < 2 * MIN_PIXELS:
        return []
    return shared_between(view, pixels, [read[lower], read[~lower]])
