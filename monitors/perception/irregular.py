"""A solid for an object that no simple shape fits to within the noise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from caprig.monitors.perception import guesses
from caprig.monitors.perception.colors import likeness, palette
from caprig.monitors.perception.fit import Evidence, distances
from caprig.monitors.perception.peel import MIN_PIXELS
from caprig.monitors.perception.primitives import Piece, best_primitive, bottom_of
from caprig.monitors.perception.regions import shared_between, shrunk, surfaces
from caprig.monitors.perception.view import View
from caprig.robot.camera import Pixels
from caprig.robot.shapes import Solid

_CLOSE_SHARE = 0.85
_MIN_STOREY = 0.02
_NO_SINGLE_SHAPE = 3.0
_RIM = 0.012


def loose_fits(view: View, pixels: Pixels, storeys: int = 4) -> list[Piece]:
    """One solid for the pixels, or one for each storey if they show a stack."""
    whole = _loose_fit(view, pixels)
    if whole.solid.is_container or storeys == 1:
        return [whole]
    for lower, upper in _storeys(view, whole):
        base = _loose_fit(view, lower)
        if _could_be_stacked(base.solid):
            loads = loose_fits(view, upper, storeys - 1)
            if _could_be_stacked(loads[0].solid):
                return [base, *loads]
    return [whole]


def _could_be_stacked(solid: Solid) -> bool:
    return solid.shape in ("box", "cylinder") and min(solid.size) > _MIN_STOREY


def _storeys(view: View, whole: Piece) -> Iterator[tuple[Pixels, Pixels]]:
    """The pixels below and above the height at which colour changes most, if that may part two objects."""
    read = whole.pixels[view.wanted.take(whole.pixels)]
    heights, colors = view.points_at(read)[:, 2], view.colors_at(read)
    cuts = []
    for cut in np.arange(whole.solid.bottom + _MIN_STOREY, whole.solid.top - _MIN_STOREY, 0.003):
        below, above = (np.abs(heights - cut - side * _MIN_STOREY) < _MIN_STOREY for side in (-1, 1))
        if min(below.sum(), above.sum()) > 4 * MIN_PIXELS:
            cuts.append((likeness(palette(colors[below]), palette(colors[above])), float(cut)))
    if not cuts or min(cuts)[0] > 0.6:
        return
    cut = min(cuts)[1]
    # Bands on one can or carton change colour too. Only plain blocks are parted on colour alone.
    plain = all(
        palette(colors[np.abs(heights - cut - side * 0.012) < 0.01])[2:-1].max() > 0.85 for side in (-1, 1)
    )
    irregular = whole.solid.shape == "mesh" and whole.misfit > _NO_SINGLE_SHAPE
    if irregular or (whole.solid.shape == "box" and plain and max(whole.solid.size[:2]) < 0.1):
        # The lower object's lid may have a colour of its own, and lie just above the change.
        for level in (cut, cut + 0.006, cut + 0.012):
            lower, upper = shared_between(view, whole.pixels, [read[heights <= level], read[heights > level]])
            if min(view.wanted.take(half).sum() for half in (lower, upper)) > 4 * MIN_PIXELS:
                yield lower, upper


def _loose_fit(view: View, pixels: Pixels) -> Piece:
    """The simple shape that it resembles, or else its upright bounding box as a mesh."""
    core = _core(view, pixels)
    piece = best_primitive(view, core)
    evidence = piece.evidence
    box = guesses.upright_box(evidence, bottom_of(evidence), shape="mesh")
    if not piece.is_tight or not _is_snug(piece.solid, box):
        solid = _vessel(view, box, evidence) or (piece.solid if _resembles(piece, box) else box)
        piece = replace(piece, solid=solid)
    return replace(piece, pixels=pixels)


def _core(view: View, pixels: Pixels) -> Pixels:
    """The pixels whose depth can be trusted: away from the smeared edge, and not alone in space."""
    read = pixels[view.wanted.take(pixels)]
    inner = read[shrunk(view.mask(pixels), int(0.0025 / view.pitch(read))).take(read)]
    raised = inner[view.raised.take(inner)]
    parts = surfaces(view, next((some for some in (raised, inner) if len(some) > len(read) / 3), read))
    return np.concatenate([part for part in parts if len(part) > len(parts[0]) / 10])


def _resembles(piece: Piece, box: Solid) -> bool:
    evidence = piece.evidence
    tolerance = min(0.002 + 1.5 * evidence.noise, min(box.size) / 6)
    close = np.abs(distances(piece.solid, evidence.points, evidence.eye)) < tolerance
    return bool(close.mean() > _CLOSE_SHARE) and _is_snug(piece.solid, box)


def _is_snug(solid: Solid, box: Solid) -> bool:
    return bool((np.sort(solid.size) < 1.4 * np.sort(box.size) + 0.004).all())


def _vessel(view: View, box: Solid, evidence: Evidence) -> Solid | None:
    """A bowl of any profile: wider than it is high, with a round rim and nothing but air inside that."""
    points = evidence.points
    width = max(box.size[:2])
    rim = points[points[:, 2] > box.top - _RIM]
    if width < max(1.4 * box.size[2], 0.07) or box.size[2] < 1.5 * _RIM or len(rim) < 10:
        return None
    centre, radius = guesses.round_fit(rim[:, :2])
    scatter = np.abs(np.linalg.norm(rim[:, :2] - centre, axis=1) - radius)
    if np.percentile(scatter, 80) > 0.12 * radius or not 0.8 < 2 * radius / width < 1.2:
        return None
    width = 2 * float(np.percentile(np.linalg.norm(points[:, :2] - centre, axis=1), 98))
    T_base_bowl = np.eye(4)
    T_base_bowl[:3, 3] = (*centre, box.position[2])
    return Solid("bowl", (width, width, box.size[2]), T_base_bowl)
