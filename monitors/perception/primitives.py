"""Which simple shape explains an object's pixels, and how well."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from caprig.monitors.perception import guesses
from caprig.monitors.perception.fit import Evidence, adjust, distances, misses, rms
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array, apply, transform, vec3
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.parts import Shape
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

ANY_SIZE = (np.zeros(3), np.full(3, 2.0))

# A misfit is a mean square in units of the noise, so the right shape scores under 1.
_TIGHT = 1.25
_CONVINCING = 0.8
# Under more noise than this, anything would seem to fit.
_MAX_NOISE = 0.0025
_WORST_SQUARE = 16.0
_MIN_CONTAINER = 0.05
_AMBIGUOUS_PIXELS = 150
_LATTICE = np.array([(x, y, z) for x in range(-2, 3) for y in range(-2, 3) for z in range(-2, 3)]) / 4


@dataclass(frozen=True, eq=False)
class Piece:
    """Pixels, and the solid that explains them."""

    pixels: Pixels
    evidence: Evidence
    solid: Solid
    misfit: float

    @property
    def is_tight(self) -> bool:
        return self.misfit < _TIGHT

    @property
    def is_convincing(self) -> bool:
        return self.misfit < _CONVINCING

    @property
    def residual(self) -> float:
        return rms(distances(self.solid, self.evidence.points, self.evidence.eye))

    def refitted(
        self,
        start: Solid,
        sizes: tuple[Array, Array] = ANY_SIZE,
        support: float | None = None,
        free_tilt: bool = False,
    ) -> Self:
        solid = adjust(
            start, _telling(start, self.evidence), sizes=sizes, support=support, free_tilt=free_tilt
        )
        return replace(self, solid=solid, misfit=misfit(solid, self.evidence))


def fit_from(start: Solid, pixels: Pixels, evidence: Evidence, free_tilt: bool = False) -> Piece:
    grounded = bottom_of(evidence) == 0 and not free_tilt
    piece = Piece(pixels, evidence, start, math.inf)
    return piece.refitted(start, support=0.0 if grounded else None, free_tilt=free_tilt)


def best_primitive(view: View, pixels: Pixels, expected: Collection[Shape] = ()) -> Piece:
    """The best level shape. An `expected` one wins a close call."""
    evidence = view.evidence(pixels)
    # Few pixels fit several shapes, so there the first good fit does not end the search.
    least_tries = 2 if len(pixels) < _AMBIGUOUS_PIXELS else 1
    tried: list[Piece] = []
    for start in _level_guesses(evidence):
        tried.append(fit_from(start, pixels, evidence))
        best = min(tried, key=lambda piece: _handicapped(piece, expected))
        if len(tried) >= least_tries and _handicapped(best, expected) < _CONVINCING:
            break
    return best


def best_tilted(piece: Piece) -> Piece:
    """The best box or cylinder in any orientation."""
    pixels, evidence = piece.pixels, piece.evidence
    boxes = [fit_from(start, pixels, evidence, True) for start in guesses.tilted_boxes(evidence, 2)]
    if piece.solid.shape in ("box", "cylinder"):
        boxes.append(fit_from(piece.solid, pixels, evidence, True))
    best = min(boxes, key=lambda box: box.misfit)
    if best.misfit > _CONVINCING and best.solid.shape == "box":
        start = min(
            (guesses.cylinder_along(best.solid, k) for k in range(3)), key=lambda s: _roughly(s, evidence)
        )
        best = min(best, fit_from(start, pixels, evidence, True), key=lambda tilted: tilted.misfit)
    return replace(best, solid=stood_up(best.solid))


def misfit(solid: Solid, evidence: Evidence) -> float:
    evidence = _telling(solid, evidence)
    errors = distances(solid, evidence.points, evidence.eye) / math.hypot(
        min(evidence.noise, _MAX_NOISE), 0.0003
    )
    if len(evidence.outline):
        grazes = misses(solid, evidence.outline, evidence.eye) / (0.36 * evidence.pitch)
        errors = np.concatenate([errors, grazes])
    return float(np.minimum(errors**2, _WORST_SQUARE).mean())


def seen_through(view: View, solid: Solid) -> bool:
    """Whether the camera sees past a part of the solid, which therefore is not there."""
    return bool((view.clearance(interior(solid)) > 0.008).mean() > 0.06)


def interior(solid: Solid) -> Array:
    """Points (n, 3) spread through the solid, or round the inside of its wall if it is hollow."""
    size = np.array(solid.size)
    if solid.is_container:
        angles = np.arange(32) * math.pi / 16
        rim = np.column_stack([np.cos(angles), np.sin(angles), np.ones(32)])
        if solid.shape == "tray":
            rim[:, :2] /= np.abs(rim[:, :2]).max(axis=1, keepdims=True)
        return apply(solid.T_base_solid, rim * (size / 2 - (WALL, WALL, 2 * WALL)))
    round_axes = {"sphere": 3, "cylinder": 2}.get(solid.shape, 0)
    lattice = _LATTICE[np.linalg.norm(_LATTICE[:, :round_axes], axis=1) <= 0.5]
    return apply(solid.T_base_solid, lattice * np.maximum(size - WALL, 0.0))


def between(solid: Solid, bottom: float, top: float) -> Solid:
    """An upright solid stretched to these heights."""
    height = max(top - bottom, WALL / 2)
    centre = (*solid.position[:2], bottom + height / 2)
    return Solid(SHAPES[solid.shape](vec3((*solid.size[:2], height))), transform(centre, solid.rotation))


def is_prism(solid: Solid) -> bool:
    return solid.shape != "sphere" and solid.tilt < 0.01


def is_tilted(solid: Solid) -> bool:
    return bool(np.abs(solid.rotation[2]).max() < 0.9999)


def stood_up(solid: Solid) -> Solid:
    """The same solid with its z pointing up, along the most vertical axis that its symmetry allows."""
    steepest = int(np.abs(solid.rotation[2]).argmax()) if solid.shape in ("box", "mesh") else 2
    return with_axes(solid, ((steepest + 1) % 3, (steepest + 2) % 3, steepest))


def with_axes(solid: Solid, order: tuple[int, ...]) -> Solid:
    """The same solid with its axes renamed, and z not pointing down."""
    if order == (0, 1, 2) and solid.rotation[2, 2] >= 0:
        return solid
    rotation = solid.rotation[:, order]
    rotation[:, 2] *= 1.0 if rotation[2, 2] > -1e-6 else -1.0
    rotation[:, 1] *= np.sign(np.linalg.det(rotation))
    return Solid(
        SHAPES[solid.shape](vec3([solid.size[axis] for axis in order])), transform(solid.position, rotation)
    )


def bottom_of(evidence: Evidence) -> float:
    """The height of the lowest point, or 0 if the rest of the way down is lost in the table's noise."""
    lowest = float(evidence.points[:, 2].min())
    return 0.0 if lowest < max(0.0095, 5 * evidence.noise + evidence.pitch) else lowest


def container_guesses(evidence: Evidence) -> Iterator[Solid]:
    lowest = bottom_of(evidence)
    bottom = max(lowest - WALL / 2, 0.0)
    if bowl := guesses.bowl(evidence, bottom):
        yield bowl
    yield guesses.tray(evidence, bottom)


def _level_guesses(evidence: Evidence) -> Iterator[Solid]:
    """The likeliest first; the others are worked out only if they are needed."""
    box = guesses.upright_box(evidence, bottom_of(evidence))
    if min(box.size[:2]) > _MIN_CONTAINER and _is_hollow(box, evidence):
        yield from container_guesses(evidence)
        yield box
        return
    yield box
    others = [guesses.upright_cylinder(box), guesses.upright_box(evidence, box.bottom, math.pi / 4)]
    if (ball := guesses.sphere(evidence)).size[0] < 2 * max(box.size):
        others.append(ball)
    for axis in (0, 1):
        if abs(box.size[1 - axis] - box.size[2]) < 0.5 * box.size[2] and box.size[axis] > 0.01:
            others.append(guesses.cylinder_along(box, axis))
    yield from sorted(others, key=lambda start: _roughly(start, evidence))[:3]


def _is_hollow(box: Solid, evidence: Evidence) -> bool:
    local = box.to_local(evidence.points) / box.size
    lid = (np.abs(local[:, :2]).max(axis=1) < 0.3) & (local[:, 2] > 0.1)
    return bool(lid.mean() < 0.03)


def _telling(solid: Solid, evidence: Evidence) -> Evidence:
    """The evidence without those parts of a container's outline that are not on its hull."""
    if not solid.is_container:
        return evidence
    rim = evidence.outline[evidence.outline[:, 2] > solid.top - 1.5 * WALL]
    sight = rim - evidence.eye
    onwards = rim + sight * (4 * WALL / np.linalg.norm(sight, axis=1, keepdims=True))
    return replace(evidence, outline=rim[solid.depth_inside(onwards, solid.size[2]) < -2 * WALL])


def _roughly(start: Solid, evidence: Evidence) -> float:
    """How promising a guess is. Its size may be a little off, so the common part of the gaps is forgiven."""
    gaps = distances(start, evidence.points, evidence.eye)
    return float(np.abs(gaps - gaps.mean() / 2).mean())


def _handicapped(piece: Piece, expected: Collection[Shape]) -> float:
    unexpected = bool(expected) and piece.solid.shape not in expected
    # A block whose top is covered shows only walls too.
    shut = piece.solid.is_container and not _shows_its_inside(piece.solid, piece.evidence.points)
    return piece.misfit + 0.25 * unexpected + 0.8 * shut + 0.05 * (piece.solid.shape != "box")


def _shows_its_inside(container: Solid, points: Array) -> bool:
    below_rim = points[points[:, 2] < container.top - WALL]
    return bool((container.depth_inside(below_rim, container.size[2]) > -WALL / 3).sum() > 0.05 * len(points))
