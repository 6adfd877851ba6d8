"""The poses in which an object has a peg or a hook through one of its holes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from caprig.robot.geometry.transforms import Array, apply, rotation_from_vector, transform, turn_between
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.objects.holes import Hole, holes_of
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.cavity_placements import Landings
from caprig.skills.planning.hand_model import MARGIN
from caprig.skills.planning.obstacles import UP, Obstacles, shifted
from caprig.skills.planning.ranking import best_of_each

_DROOP = -0.1
"""Whatever hangs on a peg that points further down slides off."""
_END = 0.008
_LEAST_THREADED, _STEP = 0.012, 0.008
_SPINS = np.radians(np.arange(0, 360, 7.5))
_SECTORS = 12
_PER_TURN, _PER_DROP, _PER_TIGHTNESS, _ROOMY = 0.02, 0.3, 10.0, 4 * MARGIN


class Peg(NamedTuple):
    tip: Array
    axis: Array
    """From its foot to its tip."""
    length: float


def pegs_of(solid: Solid, radius: float) -> list[Peg]:
    """Its free ends that are no thicker than that."""
    pegs: list[Peg] = []
    for model, T in solid.model.convex_parts:
        T_base_part = solid.T_base_solid @ T
        corners, surface = apply(T_base_part, model.corners), apply(T_base_part, model.surface[0])
        for axis in (sign * column for column in T_base_part[:3, :3].T for sign in (1, -1)):
            along = corners @ axis
            end = surface[surface @ axis > along.max() - _END]
            end = end - np.outer(end @ axis - along.max(), axis)
            own = (end - T_base_part[:3, 3]) @ T_base_part[:3, :3]
            tip = apply(T_base_part, (own.min(axis=0) + own.max(axis=0)) / 2)
            is_free = solid.distance(tip[None] + 2 * _END * axis)[0] > _END
            is_thin = np.ptp(own, axis=0).max() < 2 * radius and np.ptp(along) > _LEAST_THREADED
            if axis[2] > _DROOP and is_free and is_thin and all(math.dist(tip, p.tip) > _END for p in pegs):
                pegs.append(Peg(tip, axis, float(np.ptp(along))))
    return pegs


def threadings(solid: Solid, target: Solid, obstacles: Obstacles) -> Iterator[Landings]:
    """For each peg, hole and turn: the object at a few depths along the peg, with the way off it."""
    for hole in holes_of(solid.model)[:2]:
        for peg in pegs_of(target, hole.radius):
            for side in (1, -1):
                aligned = turn_between(side * solid.rotation @ hole.axis, peg.axis) @ solid.rotation
                yield from _along(solid, hole, peg, aligned, obstacles)


def _along(solid: Solid, hole: Hole, peg: Peg, aligned: Array, obstacles: Obstacles) -> Iterator[Landings]:
    rotations = np.array([rotation_from_vector(spin * peg.axis) @ aligned for spin in _SPINS])
    tips = np.array([transform(peg.tip - rotation @ hole.centre, rotation) for rotation in rotations])
    parts = [apply(T, outer_corners(model)) for model, T in solid.model.convex_parts]
    above, way = (hole.depth + _ROOMY) * peg.axis, hole.depth + _ROOMY + 2 * peg.length
    shares = np.min(
        [obstacles.cast(part, shifted(tips, above), -way * peg.axis, MARGIN / 3)[0] for part in parts], 0
    )
    depths, least = shares * way - hole.depth - _ROOMY - MARGIN, hole.depth / 2 + _LEAST_THREADED
    plays = np.min([obstacles.gaps(part, shifted(tips, -least * peg.axis), _ROOMY) for part in parts], 0)
    turns = np.arccos(np.clip((np.einsum("nij,ij->n", rotations, solid.rotation) - 1) / 2, -1, 1))
    # On a hook, it should hang as it will: with its weight under the hole.
    weights = rotations @ (solid.model.centre_of_mass - hole.centre)
    costs = _PER_TURN * turns + _PER_TIGHTNESS * (_ROOMY - plays) + (1 - peg.axis[2]) * weights[:, 2]
    costs += 0.2 * (1 - rotations[:, 2] @ solid.rotation[2]) * peg.axis[2]
    # The arm may reach the peg with the object turned only one way, so each sector keeps its best.
    sectors = np.arange(len(_SPINS)) * _SECTORS // len(_SPINS)
    for index in best_of_each(sectors, np.where(depths >= least, costs, np.inf), 1):
        steps = np.arange(depths[index], least - 1e-9, -_STEP)
        poses = shifted(tips[index], -np.outer(steps, peg.axis))
        exits = np.outer(
            steps + max(solid.size) * (1 - peg.axis @ UP) / 2 + hole.depth + 2 * _ROOMY, peg.axis
        )
        yield Landings(
            poses, costs[index] + _PER_DROP * (depths[index] - steps), np.zeros(len(steps), bool), exits
        )
