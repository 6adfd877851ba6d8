"""Where an object can stand on a level face that may have a roof over it: in a cupboard, or at a site."""

import math
from collections.abc import Iterator

import numpy as np

from caprig.robot.geometry.transforms import Array, Vec2, cross, rotation_z, transform, turn_between
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.cavity_placements import Landings, has_footing
from caprig.skills.planning.hand_model import MARGIN
from caprig.skills.planning.obstacles import UP, Obstacles, grid, shifted

_LEVEL, _FEWEST_POINTS, _MOST_FACES = 0.9, 4, 4
_ABOVE = 4 * MARGIN
_TIGHT, _STEP = 0.06, 0.015
_SLOPE_TURNS, _FROM_ABOVE = 12, 0.06
_WITHIN = 0.012
"""How far behind a cupboard's opening things are put, so that its door can close."""


def land_on_faces(
    solid: Solid, base: Solid, obstacles: Obstacles, points: Array, costs: Array, heights: Vec2
) -> Landings:
    """`solid` stands at the origin. It goes to the points (n, 2), on each face between the heights."""
    surface, normals = base.surface
    levels = surface[
        (normals[:, 2] > _LEVEL) & (surface[:, 2] > heights[0]) & (surface[:, 2] < heights[1]), 2
    ]
    steps, counts = np.unique(np.rint(levels / _ABOVE), return_counts=True)
    steps = steps[np.argsort(-counts, kind="stable")][
        : min(np.count_nonzero(counts >= _FEWEST_POINTS), _MOST_FACES)
    ]
    starts = np.array([(*point, (step + 1.5) * _ABOVE) for step in steps for point in points]).reshape(-1, 3)
    poses, body = shifted(solid.T_base_solid, starts), outer_corners(solid.model)
    shares = obstacles.cast(body, poses, -2.5 * _ABOVE * UP, 0.0)[0]
    poses = shifted(poses, np.outer(-2.5 * _ABOVE * shares, UP))
    room = obstacles.gaps(body, shifted(poses, _ABOVE * UP), 3 * MARGIN)
    is_firm = (shares > 0) & (shares < 1) & (room >= MARGIN / 2)
    is_borne = has_footing(solid, poses, Obstacles([base]))
    costs = np.tile(costs, len(steps)) + _TIGHT * (1 - room / (3 * MARGIN)) + 2 * _TIGHT * ~is_borne
    return Landings(poses, np.where(is_firm, costs, np.inf), is_firm & is_borne)


def land_on_slope(solid: Solid, foot: Array, up: Array, obstacles: Obstacles) -> Iterator[Landings]:
    """With its own z along `up` and its underside near the point `foot`, at each turn about that axis."""
    body, across = outer_corners(solid.model), cross(UP, up)
    along = np.outer((0.0, 0.03, -0.03, 0.06, -0.06), across / np.linalg.norm(across))
    for turn in np.arange(_SLOPE_TURNS) * math.tau / _SLOPE_TURNS:
        rotation = turn_between(UP, up) @ rotation_z(turn)
        centres = foot + along + (solid.model.reach(-UP) + _ABOVE) * up + _FROM_ABOVE * UP
        poses = shifted(transform(rotation=rotation), centres)
        shares = obstacles.cast(body, poses, -2 * _FROM_ABOVE * UP, MARGIN / 2)[0]
        # The lower it comes to rest, the flatter it lies.
        costs = np.where(
            (shares > 0) & (shares < 1),
            np.linalg.norm(along, axis=1) + 2 * _FROM_ABOVE * (1 - shares),
            np.inf,
        )
        yield Landings(
            shifted(poses, np.outer(-2 * _FROM_ABOVE * shares, UP)), costs, np.zeros(len(along), bool)
        )


def land_in_cupboard(solid: Solid, cupboard: Solid, obstacles: Obstacles) -> Landings:
    """As near to the opening as leaves it wholly inside."""
    outwards = cupboard.T_base_interior[:3, 2] * (1, 1, 0)
    across = cross(UP, outwards)
    width = float(np.abs(across @ cupboard.T_base_interior[:3, :2]) @ cupboard.inner_half(np.inf))
    depth = cupboard.interior.rim - cupboard.interior.floor
    offsets = grid(np.array([depth, width]), _STEP)
    offsets = offsets[(offsets[:, 0] >= 0) & (offsets[:, 0] < 4 * _STEP)]
    behind = offsets[:, :1] + solid.reach(outwards) + _WITHIN
    points = (cupboard.opening_centre - behind * outwards + offsets[:, 1:] * across)[:, :2]
    costs = offsets[:, 0] + 0.3 * np.abs(offsets[:, 1])
    heights = cupboard.bottom, cupboard.top - (solid.top - solid.bottom)
    return land_on_faces(solid, cupboard, obstacles, points, costs, heights)
