"""A solid for an object that no simple shape fits to within the noise."""

from dataclasses import replace

import numpy as np

from caprig.monitors.perception import guesses
from caprig.monitors.perception.fit import distances
from caprig.monitors.perception.primitives import Piece, best_primitive, bottom_of
from caprig.monitors.perception.regions import shrunk, surfaces
from caprig.monitors.perception.vessels import bowl_of
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels
from caprig.robot.objects.solid import Solid

_CLOSE_SHARE = 0.85


def loose_fit(view: View, pixels: Pixels) -> Piece:
    """The simple shape that it resembles, or else its upright bounding box as a mesh."""
    core = _core(view, pixels)
    piece = best_primitive(view, core)
    evidence = piece.evidence
    box = guesses.upright_box(evidence, bottom_of(evidence), shape="mesh")
    if not piece.is_tight or not _is_snug(piece.solid, box):
        solid = bowl_of(view.points_at(core), view.eye, box.bottom) or (
            piece.solid if _resembles(piece, box) else box
        )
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
