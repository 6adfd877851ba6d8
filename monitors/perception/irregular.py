"""A solid for an object that no simple shape fits to within the noise."""

from dataclasses import replace

import numpy as np

from caprig.monitors.perception import guesses
from caprig.monitors.perception.fit import Evidence, distances
from caprig.monitors.perception.primitives import Piece, best_primitive, bottom_of
from caprig.monitors.perception.regions import shrunk, surfaces
from caprig.monitors.perception.view import View
from caprig.robot.camera import Pixels
from caprig.robot.shapes import Solid

_CLOSE_SHARE = 0.85
_RIM = 0.012


def loose_fit(view: View, pixels: Pixels) -> Piece:
    """The simple shape that it resembles, or else its upright bounding box as a mesh."""
    core = _core(view, pixels)
    piece = best_primitive(view, core)
    evidence = piece.evidence
    box = guesses.upright_box(evidence, bottom_of(evidence), shape="mesh")
    if not piece.is_tight or not _is_snug(piece.solid, box):
        solid = _vessel(box, evidence) or (piece.solid if _resembles(piece, box) else box)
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


def _vessel(box: Solid, evidence: Evidence) -> Solid | None:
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
