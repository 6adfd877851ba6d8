"""Objects of one colour and a simple shape, which colour separates even where they touch."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from caprig.monitors.perception.colors import FAMILIES
from caprig.monitors.perception.peel import MIN_PIXELS, explain, lies_on
from caprig.monitors.perception.primitives import Piece, best_primitive, fit_from, is_tilted
from caprig.monitors.perception.regions import surfaces
from caprig.monitors.perception.trays import trays_among, with_all_its_walls
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.parts import Part

_MIN_AREA = 0.00009
_MIN_OUTLINE = 4
_MAX_EMBEDDED = 0.92
_MAX_MOTTLED = 0.25
_MAX_LOOSE_BORDER = 0.2


def plain_objects(view: View, catalogue: Sequence[Part]) -> list[Piece]:
    patches = surfaces(view, np.flatnonzero(view.raised & view.wanted), by_color=True)
    large = [patch for patch in patches if len(patch) >= MIN_PIXELS and view.area(patch) >= _MIN_AREA]
    if not large:
        return []
    specks = view.raised & view.wanted & ~view.mask(np.concatenate(large)) & (view.height > 0.01)
    pending = [patch for patch in large if _border_share(view, patch, specks) < _MAX_MOTTLED]
    pieces: list[Piece] = []
    unexplained: list[Pixels] = []
    while pending:
        patch = pending.pop(0)
        family = view.family.take(patch[0])
        names = {FAMILIES[family]} | ({"white"} if family == 0 else set())
        expected = {part.shape for part in catalogue if names & set(part.colors)}
        explained = explain(view, patch, expected) if _could_stand(view, patch) else []
        unexplained += [] if explained else [patch]
        for found in explained:
            piece = found
            if found.solid.shape == "tray":
                piece = with_all_its_walls(view, found, [*unexplained, *pending])
                taken = view.mask(piece.pixels)
                unexplained, pending = (
                    [p for p in some if not taken.take(p[0])] for some in (unexplained, pending)
                )
            # A rim, or something in front, may have cut the object into several patches.
            own = [_shows(view, other, piece, family) for other in pending]
            pieces.append(_with(view, piece, [p for p, is_own in zip(pending, own, strict=True) if is_own]))
            pending = [p for p, is_own in zip(pending, own, strict=True) if not is_own]
    pieces += trays_among(view, unexplained)
    return _without_labels(view, [piece for piece in _rejoined(view, pieces) if _is_crisp(piece)])


def _shows(view: View, patch: Pixels, piece: Piece, family: int) -> bool:
    """Whether the patch is more of the piece: in its colour, or a face of it that is unlit."""
    own = view.family.take(patch[0])
    if own != family and FAMILIES[own] != "black":
        return False
    return bool(lies_on(view, patch, piece).mean() > (0.7 if own == family else 0.9))


def _could_stand(view: View, patch: Pixels) -> bool:
    """Whether it is neither a ripple in the table's depth nor a label with no outline of its own."""
    rises = view.points_at(patch)[:, 2].max() > view.ripple(patch)
    return bool(rises) and _border_share(view, patch, view.raised) < _MAX_EMBEDDED


def _is_crisp(piece: Piece) -> bool:
    """Whether it has an outline and no extent far beyond its points. A smear or a label has neither."""
    seen = float(np.linalg.norm(np.ptp(piece.evidence.points, axis=0)))
    resolved = min(piece.solid.size) > 2 * piece.evidence.noise and seen > 12 * piece.evidence.noise
    return resolved and len(piece.evidence.outline) >= _MIN_OUTLINE and max(piece.solid.size) < 1.5 * seen


def _with(view: View, piece: Piece, fragments: list[Pixels]) -> Piece:
    if not fragments:
        return piece
    pixels = np.concatenate(
        [piece.pixels, *(fragment[lies_on(view, fragment, piece)] for fragment in fragments)]
    )
    return fit_from(piece.solid, pixels, view.evidence(pixels), is_tilted(piece.solid))


def _rejoined(view: View, pieces: list[Piece]) -> list[Piece]:
    """The pieces, with any two of one colour that are together one solid made one."""
    for first, second in combinations(pieces, 2):
        if view.family.take(first.pixels[0]) == view.family.take(second.pixels[0]) and _adjoin(first, second):
            both = best_primitive(view, np.concatenate([first.pixels, second.pixels]))
            if both.is_convincing and both.solid.is_container == first.solid.is_container:
                return _rejoined(view, [both, *(piece for piece in pieces if piece not in (first, second))])
    return pieces


def _adjoin(first: Piece, second: Piece) -> bool:
    a, b = first.solid, second.solid
    if a.is_container != b.is_container or math.dist(a.position[:2], b.position[:2]) > a.radius + b.radius:
        return False
    return a.is_container or bool(a.distance(second.evidence.points).min() < 2 * first.evidence.pitch)


def _without_labels(view: View, pieces: list[Piece]) -> list[Piece]:
    """Drops the pieces that run on into something unexplained: they are its labels, lids or handles."""
    loose = view.raised & view.wanted & (view.height > 0.01)
    for piece in pieces:
        loose.put(piece.pixels, False)
    while loose.sum() >= MIN_PIXELS:
        labels = [piece for piece in pieces if _border_share(view, piece.pixels, loose) > _MAX_LOOSE_BORDER]
        if not labels:
            break
        pieces = [piece for piece in pieces if piece not in labels]
        loose.put(np.concatenate([piece.pixels for piece in labels]), True)
    return pieces


def _border_share(view: View, pixels: Pixels, others: Mask) -> float:
    """The share of the pixels' border along which their surface runs on into `others`."""
    around = view.neighbours(pixels)
    border = ~view.mask(pixels).take(around) & (view.depth.take(around) > 0)
    continuous = np.abs(view.depth.take(around) - view.depth.take(pixels)) < 0.008
    return float((border & continuous & others.take(around)).sum() / max(border.sum(), 1))
