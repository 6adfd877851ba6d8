"""Naming a fitted solid from a catalogue, and using the catalogue's sizes for what the camera cannot see."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from caprig.monitors.perception.colors import Colors, color_name, shares_that_could_be
from caprig.monitors.perception.primitives import Piece, is_tilted, with_axes
from caprig.monitors.perception.unseen import Surroundings, enlarged, squared_off
from caprig.monitors.perception.view import View
from caprig.robot.geometry.transforms import Array, transform, vec3
from caprig.robot.objects.parts import Part
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

_SIZE_ERROR = 0.003
_MESH_SIZE_ERROR = 0.3
_MESH_COST = 2.0
_ORDERS = sorted(permutations(range(3)), key=lambda order: order[2] != 2)
_MAX_IN_A_ROW = 8


def colors_of(pixels: Colors, catalogue: Sequence[Part]) -> list[str]:
    """The colour that the pixels show, then the catalogue's other colours that they might."""
    seen = color_name(pixels)
    others = sorted({color for part in catalogue for color in part.colors} - {seen})
    shares = shares_that_could_be(pixels[:: len(pixels) // 50 + 1], others)
    return [seen, *(color for color, share in zip(others, shares, strict=True) if share > 0.8)]


def identified(piece: Piece, parts: Sequence[Part], around: Surroundings) -> tuple[Piece, tuple[Part, ...]]:
    """The parts that the piece could be, best first, and the piece at the size of the best."""
    hidden = is_tilted(piece.solid) or around.view.is_partly_hidden(piece.pixels)
    likeliest = squared_off(piece, around) if hidden else piece
    matches = _matches(likeliest, parts, around, may_grow=False)
    # With nothing in front of it, a solid still hides its own far side.
    if not matches:
        matches = _matches(piece, parts, around, may_grow=True)
    return matches[0][0] if matches else likeliest, tuple(part for _, part in matches)


def _matches(
    piece: Piece, parts: Sequence[Part], around: Surroundings, may_grow: bool
) -> list[tuple[Piece, Part]]:
    fits: dict[object, tuple[float, Piece] | None] = {}
    matches: list[tuple[float, Piece, Part]] = []
    for part in parts:
        key = part.shape, part.smallest, part.largest
        if key not in fits:
            fits[key] = min(_fits(piece, part, around, may_grow), key=lambda fit: fit[0], default=None)
        if fit := fits[key]:
            matches.append((*fit, part))
    return [match[1:] for match in sorted(matches, key=lambda match: match[0])]


def in_a_row(view: View, piece: Piece, parts: Sequence[Part]) -> list[Piece]:
    """A solid too large for any part, as the fewest equal parts that lie flush in a tower or a row."""
    solid = piece.solid
    axes = {"box": (2, 0, 1), "cylinder": (2,)}.get(solid.shape, ())
    for count in range(2, _MAX_IN_A_ROW + 1):
        for axis in axes:
            size = np.array(solid.size)
            size[axis] /= count
            one = replace(solid, model=SHAPES[solid.shape](vec3(size)))
            if any(np.abs(excess).max() < _SIZE_ERROR for part in parts for _, excess in _namings(one, part)):
                return _sliced(view, piece, one, axis, count)
    return []


def _sliced(view: View, piece: Piece, one: Solid, axis: int, count: int) -> list[Piece]:
    along = piece.solid.to_local(view.points_at(piece.pixels))[:, axis] / one.size[axis] + count / 2
    index = np.clip(along.astype(int), 0, count - 1)
    slices = []
    for place in np.unique(index):
        offset = np.eye(3)[axis] * one.size[axis] * (place + 0.5 - count / 2)
        own = piece.pixels[index == place]
        slices.append(
            Piece(own, view.evidence(own), one.at(one.T_base_solid @ transform(offset)), piece.misfit)
        )
    return slices


def _fits(piece: Piece, part: Part, around: Surroundings, may_grow: bool) -> Iterator[tuple[float, Piece]]:
    """The ways in which the piece can be this part, each with a cost."""
    solid = piece.solid
    sizes = np.array(part.smallest), np.array(part.largest)
    # Of two parts that fit, the one with the narrower range is the likelier.
    vagueness = float((sizes[1] - sizes[0]).sum())
    error = _SIZE_ERROR + 2 * piece.evidence.noise
    for order, excess in _namings(solid, part):
        cost = vagueness + 0.1 * (order[2] != 2) + 20 * float(np.abs(excess).sum())
        if "mesh" in (part.shape, solid.shape):
            if (np.abs(excess) < _MESH_SIZE_ERROR * sizes[1] + _SIZE_ERROR).all():
                turned = _corrected(
                    replace(with_axes(solid, order), model=SHAPES["mesh"](with_axes(solid, order).size)),
                    excess,
                )
                yield (
                    cost + _MESH_COST,
                    replace(piece, solid=replace(turned, model=SHAPES[part.shape](turned.size))),
                )
            continue
        if excess.max() > error or (excess.min() < -error and not may_grow):
            continue
        turned = with_axes(solid, order)
        if np.abs(excess).max() < _SIZE_ERROR / 2:
            fitted = replace(piece, solid=_corrected(turned, excess))
        elif excess.min() > -error:
            fitted = piece.refitted(turned, sizes, around.support, is_tilted(turned))
        else:
            fitted = enlarged(replace(piece, solid=turned), sizes, around)
        # Bevels make a part look a little small, which a camera with little noise holds against it.
        bevelled = excess.min() > -_SIZE_ERROR and excess.max() < _SIZE_ERROR / 2
        if bevelled or fitted.misfit < 1.3 * piece.misfit + 0.45:
            # Arithmetic may have left an exact size a hair off.
            exact = replace(
                fitted.solid, model=SHAPES[fitted.solid.shape](vec3(np.clip(fitted.solid.size, *sizes)))
            )
            yield cost + fitted.misfit, replace(fitted, solid=exact)


def _namings(solid: Solid, part: Part) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Each different way to name the solid's axes as the part's, those that keep z first.

    With it comes how far each extent is over the part's range, or, if negative, under it.
    """
    if part.shape == "drawer" or (solid.shape != part.shape and "mesh" not in (solid.shape, part.shape)):
        return
    seen = set()
    for order in _ORDERS[: {"box": 6, "mesh": 6, "tray": 2}.get(solid.shape, 1)]:
        ranges = frozenset(zip(order, part.smallest, part.largest, strict=True))
        if ranges not in seen:
            seen.add(ranges)
            size = np.array([solid.size[axis] for axis in order])
            yield order, size - np.clip(size, part.smallest, part.largest)


def _corrected(solid: Solid, excess: Array) -> Solid:
    """The solid without the excess, its underside where it was."""
    resized = replace(solid, model=SHAPES[solid.shape](vec3(solid.size - excess)))
    return resized.at(transform((0, 0, solid.bottom - resized.bottom)) @ solid.T_base_solid)
