"""What rests on what, from geometry alone."""

import math
from collections.abc import Iterable

import numpy as np

from caprig.robot.geometry.transforms import transform, turn_between
from caprig.robot.objects.footprint import depth_within, footprint, separation
from caprig.robot.objects.solid import Solid

TOUCHING = 0.005
_OVERLAP = 0.002
_SUNK = 0.02
"""A fitted solid may seem to be this deep in what it stands on."""
_FLAT = math.cos(math.radians(6))
"""A smaller tilt from a resting pose is taken for noise."""
_STEP, _MOST_STEPS, _MOST_POINTS = 0.002, 120, 160
_UP = np.array([0.0, 0.0, 1.0])


def is_flat(solid: Solid) -> bool:
    """Whether it is turned as it could be on a level surface."""
    return flattened(solid, _FLAT) is not solid or solid.model.round_axes == 3


def flattened(solid: Solid, least_cosine: float = _FLAT) -> Solid:
    """The solid exactly in a resting pose, if it nearly is."""
    model, up = solid.model, solid.rotation[2]
    ups = np.array([pose.rotation[2] for pose in model.resting_poses])
    if model.ends_alike:
        around = up * (1, 1, 0) / max(math.hypot(*up[:2]), 1e-9)
        ups = np.vstack([np.eye(3), -np.eye(3)]) if not model.round_axes else np.array([_UP, -_UP, around])
    nearest = ups[(ups @ up).argmax()]
    if nearest @ up < least_cosine or model.round_axes == 3:
        return solid
    return solid.at(transform(solid.position, turn_between(solid.rotation @ nearest, _UP) @ solid.rotation))


def surface_under(solid: Solid, other: Solid) -> float | None:
    """The height that the underside of `solid` would have if it were lowered onto `other`, if it can be."""
    if math.dist(solid.position[:2], other.position[:2]) > solid.radius + other.radius:
        return None
    is_lower = solid.opens_upwards and other.position[2] > solid.bottom and _is_narrower(other, solid)
    if is_lower or is_in(other, solid):
        return None
    outline = footprint(solid)
    if separation(outline, footprint(other)) > -_OVERLAP:
        return None
    if not all(map(_is_a_level_prism, (solid, other))):
        height = _by_lowering(solid, other)
        return max(height or 0.0, other.floor) if is_in(solid, other) else height
    if other.opens_upwards:
        corners = np.pad(outline, ((0, 0), (0, 1)))
        sunk = solid.bottom < other.top - TOUCHING
        if other.depth_inside(solid.position[None] if sunk else corners).min() > 0:
            return other.floor if solid.radius < other.radius else None
    return other.top


def gap_under(solid: Solid, others: Iterable[Solid]) -> float:
    """How far it would fall; negative if it seems to be a little way into its support."""
    most = solid.bottom + min(_SUNK, (solid.top - solid.bottom) / 2 + TOUCHING)
    heights = (surface_under(solid, other) for other in others if other.bottom < solid.position[2])
    return solid.bottom - max((h for h in heights if h is not None and 0 < h < most), default=0.0)


def lowered(solid: Solid, others: Iterable[Solid], most: float = math.inf) -> Solid:
    """The solid set down on what is under it, if that is no further than `most`."""
    gap = gap_under(solid, others)
    return solid.at(transform((0, 0, -gap)) @ solid.T_base_solid) if abs(gap) <= most else solid


def bears(other: Solid, solid: Solid) -> bool:
    """Whether `solid` rests on `other`."""
    if other is solid or other.bottom > solid.position[2] or solid.bottom > other.top + _SUNK:
        return False
    if not other.model.is_exact and is_in(solid, other) and solid.bottom < other.top - _SUNK:
        # Its true floor was never seen, and nothing else could hold it up in there.
        return True
    height = surface_under(solid, other)
    if height is None or height <= other.bottom:
        return False
    if abs(gap := solid.bottom - height) < TOUCHING:
        return True
    # Between steep walls, a small error sideways is a large one in height.
    if abs(gap) > _SUNK or not is_in(solid, other):
        return False
    is_on_a_slope = height > other.floor + TOUCHING
    return gap < 0 or bool(is_on_a_slope and other.distance(solid.surface[0]).min() < TOUCHING)


def lies_flat_on(base: Solid, solid: Solid) -> bool:
    """Of a `solid` that the base bears: whether it is level and has its weight over the base's top."""
    is_over = depth_within(footprint(base), solid.centre_of_mass[:2]) > 0
    return bool(is_over and not base.opens_upwards and is_flat(solid) and is_flat(base))


def is_stowed_in(solid: Solid, container: Solid) -> bool:
    """Whether its foot is within the cavity, whichever way that opens."""
    foot = np.append(solid.position[:2], min(solid.bottom + 2 * TOUCHING, solid.position[2]))
    return container.is_container and bool(container.depth_in_cavity(foot[None])[0] > 0)


def _is_narrower(first: Solid, second: Solid) -> bool:
    """Vessels go by their openings, since a mug's handle may reach beyond the saucer that it stands on."""
    if first.opens_upwards and second.opens_upwards:
        return bool(first.inner_half(math.inf).max() < second.inner_half(math.inf).max())
    return first.radius < second.radius


def is_in(solid: Solid, vessel: Solid) -> bool:
    """Whether its weight is over the opening, and its foot below the rim."""
    if not vessel.opens_upwards or (solid.opens_upwards and not _is_narrower(solid, vessel)):
        return False
    is_low = vessel.bottom < solid.position[2] and solid.bottom < vessel.top - TOUCHING
    return bool(is_low and vessel.depth_inside(solid.centre_of_mass[None])[0] > 0)


def _is_a_level_prism(solid: Solid) -> bool:
    is_level = np.abs(solid.rotation[2]).max() > _FLAT
    return bool(is_level and not solid.rolls and solid.model.is_symmetric)


def _by_lowering(solid: Solid, other: Solid) -> float | None:
    """Where the points of its underside first enter the other from above."""
    points, normals = solid.surface
    points = points[normals[:, 2] < -0.3]
    points = points[np.hypot(*(points - other.position)[:, :2].T) < other.radius]
    points = points[:: len(points) // _MOST_POINTS + 1]
    first = max(solid.bottom - other.top - _STEP, -_SUNK)
    drops = np.linspace(first, max(solid.bottom - other.bottom, first) + _STEP, _MOST_STEPS)
    drops = drops[:: max(int(_STEP / (drops[1] - drops[0])), 1)]
    distances = other.distance((points[:, None] - drops[:, None] * _UP).reshape(-1, 3)).reshape(
        -1, len(drops)
    )
    enters = (distances[:, 1:] < 0.0005) & (distances[:, :-1] >= 0.0005)
    met = np.sort(drops[1:][enters.argmax(axis=1)[enters.any(axis=1)]])
    # The first point or two may only graze a wall beside it.
    return solid.bottom - float(met[min(1 + len(met) // 30, len(met) - 1)]) if len(met) else None
