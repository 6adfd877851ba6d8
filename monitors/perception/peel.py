"""Taking apart a patch of one colour that is several objects: a stack, neighbours, a bowl's contents."""

import math
from collections.abc import Collection, Iterator
from itertools import islice

import cv2
import numpy as np

from caprig.monitors.perception import guesses
from caprig.monitors.perception.fit import distances
from caprig.monitors.perception.primitives import (
    Piece,
    best_primitive,
    best_tilted,
    between,
    bottom_of,
    container_guesses,
    fit_from,
    is_prism,
    is_tilted,
    seen_through,
)
from caprig.monitors.perception.regions import surfaces
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.objects.parts import Shape
from caprig.robot.objects.solid import Solid

MIN_PIXELS = 12
_MAX_PIECES = 12
_MAX_CANDIDATES = 8
_MIN_EXPLAINED = 0.88
_MIN_WIDTH = 0.012
_PLAUSIBLE = 2.5


def explain(view: View, pixels: Pixels, expected: Collection[Shape]) -> list[Piece]:
    """Simple solids that account for nearly all of the pixels, or none."""
    pieces: list[Piece] = []
    pending = [pixels]
    unexplained = 0
    while pending and len(pieces) < _MAX_PIECES and unexplained < (1 - _MIN_EXPLAINED) * len(pixels):
        patch = pending.pop(0)
        piece = _whole(view, patch, expected)
        if piece and patch is pixels:
            return [piece]
        if piece := piece or _first_piece(view, patch, expected):
            pieces.append(piece)
            rest = np.concatenate([patch, *pending])
            rest = rest[~lies_on(view, rest, piece)]
            pending = [group for group in surfaces(view, rest) if len(group) >= MIN_PIXELS]
        else:
            unexplained += len(patch)
    pieces = _shared_out(view, pixels, pieces)
    explained = sum(len(piece.pixels) for piece in pieces if piece.is_tight)
    return pieces if explained >= _MIN_EXPLAINED * len(pixels) else []


def lies_on(view: View, pixels: Pixels, piece: Piece) -> Mask:
    return np.abs(piece.solid.distance(view.points_at(pixels))) < _tolerance(piece)


def _tolerance(piece: Piece) -> float:
    return 2.5 * piece.evidence.noise + 0.001


def _whole(view: View, pixels: Pixels, expected: Collection[Shape]) -> Piece | None:
    piece = best_primitive(view, pixels, expected)
    if not piece.is_tight and not piece.solid.is_container and len(pixels) > 3 * MIN_PIXELS:
        piece = best_tilted(piece)
    if not piece.is_tight:
        return None
    # A small block hardly changes the mean misfit of the large object that it touches.
    astray = pixels[np.abs(piece.solid.distance(view.points_at(pixels))) > 2 * _tolerance(piece)]
    return piece if len(astray) < MIN_PIXELS else None


def _first_piece(view: View, pixels: Pixels, expected: Collection[Shape]) -> Piece | None:
    for candidate in islice(_candidates(view, pixels, expected), _MAX_CANDIDATES):
        own = pixels[lies_on(view, pixels, candidate)]
        if len(own) < MIN_PIXELS or min(candidate.solid.size) < _MIN_WIDTH / 2:
            continue
        piece = fit_from(candidate.solid, own, view.evidence(own))
        if piece.is_tight and not seen_through(view, piece.solid):
            return piece
    return None


def _candidates(view: View, pixels: Pixels, expected: Collection[Shape]) -> Iterator[Piece]:
    """Containers first, then whatever is highest."""
    evidence = view.evidence(pixels)
    if np.ptp(evidence.points[:, :2], axis=0).min() > 0.07:
        for start in container_guesses(evidence):
            container = fit_from(start, pixels, evidence)
            if _has_open_top(view, container.solid):
                yield container
    points = view.points_at(pixels)
    level = np.abs(points[:, 2] - guesses.top_of(evidence)) < 2.5 * evidence.noise
    for face in _level_faces(view, pixels[level]):
        if piece := _prism_under(view, pixels, face, expected):
            yield piece
    # Balls and tilted things have no level face.
    apart = np.linalg.norm(points - points[points[:, 2].argmax()], axis=1)
    for reach in (0.035, 0.022):
        if len(cap := pixels[apart < reach]) >= MIN_PIXELS:
            evidence = view.evidence(cap)
            yield fit_from(guesses.sphere(evidence), cap, evidence)


def _has_open_top(view: View, solid: Solid) -> bool:
    angles = np.arange(16) * math.pi / 8
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.ones(16)]) * solid.size * (0.3, 0.3, 0.5)
    return bool((view.clearance(solid.position + ring @ solid.rotation.T) > 0.005).mean() > 0.3)


def _level_faces(view: View, level: Pixels) -> Iterator[Pixels]:
    faces = surfaces(view, level)
    # What stood on a face leaves only a ledge of it, in several bits.
    if len(faces) > 1 and len(level) >= MIN_PIXELS:
        yield level
    for face in faces[:2]:
        yield from _face_and_halves(view, face)


def _face_and_halves(view: View, face: Pixels) -> Iterator[Pixels]:
    """A level face, then its parts either side of the cut that leaves them most nearly convex."""
    if len(face) < MIN_PIXELS // 2:
        return
    yield face
    for _ in range(3):
        if len(face) < 3 * MIN_PIXELS:
            return
        flat = (view.points_at(face)[:, :2] * 1000).astype(np.float32)
        cuts = []
        for angle in np.arange(18) * math.pi / 18:
            order = np.argsort(flat @ (math.cos(angle), math.sin(angle)))
            ordered = flat[order]
            for count in np.linspace(MIN_PIXELS, len(face) - MIN_PIXELS, 16).astype(int):
                cuts.append((_hull_area(ordered[:count]) + _hull_area(ordered[count:]), order, count))
        _, order, count = min(cuts, key=lambda cut: cut[0])
        smaller, face = sorted((face[order[:count]], face[order[count:]]), key=len)
        yield from (smaller, face)


def _hull_area(flat: Array) -> float:
    return cv2.contourArea(cv2.convexHull(flat))


def _prism_under(view: View, pixels: Pixels, face: Pixels, expected: Collection[Shape]) -> Piece | None:
    """The tallest solid with this top that fits well. It may end at any level face further down."""
    column = _column(view, pixels, face)
    heights = view.points_at(column)[:, 2]
    noise = view.evidence(face).noise
    ledges = _ledges(view.points_at(pixels)[:, 2], heights.min(), heights.max() - _MIN_WIDTH, noise)
    tried = []
    for floor in (-1.0, *ledges):
        if len(above := column[heights > floor + 2.5 * noise]) >= MIN_PIXELS:
            tried.append(best_primitive(view, above, expected))
            if tried[-1].is_convincing:
                break
    good = min(min((piece.misfit for piece in tried), default=0.0) + 0.5, _PLAUSIBLE)
    return next((piece for piece in tried if piece.misfit < good), None)


def _ledges(heights: Array, low: float, high: float, noise: float) -> list[float]:
    """Up to three levels between `low` and `high` at which points crowd, lowest first."""
    levels = np.arange(low, high, 0.001)
    crowd = (np.abs(heights - levels[:, None]) < 1.5 * noise).sum(axis=1)
    found: list[float] = []
    while len(found) < 3 and crowd.any():
        found.append(float(levels[crowd.argmax()]))
        crowd[np.abs(levels - found[-1]) < _MIN_WIDTH] = 0
    return sorted(found)


def _column(view: View, pixels: Pixels, face: Pixels) -> Pixels:
    """The pixels under a level face, down to where something narrower takes over."""
    evidence = view.evidence(face)
    prism = guesses.upright_box(evidence, -1.0)
    points = view.points_at(pixels)
    margin = 2 * evidence.noise + evidence.pitch / 2
    column = prism.distance(points) < margin
    inset = -np.maximum(*(distances(s, points, view.eye) for s in (prism, guesses.upright_cylinder(prism))))
    recessed = np.sort(points[column & (inset > margin), 2])
    if len(recessed) >= MIN_PIXELS // 2:
        column &= points[:, 2] > recessed[-3] + margin
    parts = surfaces(view, np.union1d(pixels[column], face))
    on_top = view.mask(face)
    return np.concatenate([part for part in parts if on_top.take(part).any()])


def _shared_out(view: View, pixels: Pixels, pieces: list[Piece]) -> list[Piece]:
    """Every pixel given to the nearest solid, and each solid fitted again."""
    if not pieces:
        return []
    points = view.points_at(pixels)
    apart = np.abs([piece.solid.distance(points) for piece in pieces])
    owner = np.where(apart.min(axis=0) < 2 * _tolerance(pieces[0]), apart.argmin(axis=0), -1)
    shares = [(piece.solid, pixels[owner == index]) for index, piece in enumerate(pieces)]
    return [_fitted_again(view, solid, own) for solid, own in shares if len(own) >= MIN_PIXELS]


def _fitted_again(view: View, solid: Solid, pixels: Pixels) -> Piece:
    evidence = view.evidence(pixels)
    if solid.shape in ("box", "cylinder") and is_prism(solid):
        solid = between(solid, bottom_of(evidence), solid.top)
    return fit_from(solid, pixels, evidence, is_tilted(solid))
