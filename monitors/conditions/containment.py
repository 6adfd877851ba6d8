"""How an object lies in a container that opens upwards."""

import math

import numpy as np

from caprig.monitors.conditions.findings import measured
from caprig.monitors.perception.resting import TOUCHING
from caprig.robot.geometry.transforms import apply
from caprig.robot.objects.solid import Solid

_ON_FLOOR = 0.002
_FLOOR_OF_A_MESH = 0.1
"""As a share of its depth: how far its collision shape may hold things above the floor that shows."""
_SHALLOW = 0.03
"""What lies on anything shallower, such as a plate, is in it."""
_ROOMY = 0.75
"""What is narrower than this share of the floor cannot stick in the opening."""
_AT_ITS_END = 2.5
"""The end of something that leans may be off by so many times the error of its position."""


def is_down_in(solid: Solid, vessel: Solid, error: float, own_error: float) -> bool | None:
    """As opposed to lying on its rim, or sticking in its opening. None if it may be either.

    `error` is that between any two objects, and `own_error` that of the solid.
    """
    rim = float(vessel.opening_centre[2])
    depth, dip = rim - vessel.floor, rim - solid.bottom
    points = np.vstack([solid.surface[0], apply(solid.T_base_solid, solid.model.corners)])
    outside = points[vessel.depth_inside(points) < -_SHALLOW / 2]
    if outside[:, 2].min(initial=np.inf) < min(vessel.bottom + error, vessel.floor):
        # One end of it is on whatever the container stands on.
        return False
    floor = vessel.floor + (0.0 if vessel.model.is_symmetric else _FLOOR_OF_A_MESH * depth)
    if solid.bottom < floor + _ON_FLOOR + error or solid.top < rim - error:
        return True
    if vessel.model.is_symmetric and solid.radius < _ROOMY * vessel.inner_half(0.0).min():
        # It may be wedged between the wall and other contents.
        return measured(dip - depth / 2, _AT_ITS_END * error, "").holds
    # What would fit on a flat floor must be on it.
    if vessel.model.is_symmetric and (solid.model.ends_alike or solid.radius < vessel.inner_half(0.0).max()):
        return False
    # On a curved floor, or longer than the floor is wide, it never reaches the deepest point.
    is_mostly_in = dip > max(depth, solid.top - solid.bottom) / 2 + _AT_ITS_END * error
    if solid.top < rim or (is_mostly_in and vessel.model.is_exact):
        return True
    low = points[points[:, 2] < rim - (depth / 4 if depth > _SHALLOW else -error)]
    on_floor = vessel.over_floor(low).min(initial=np.inf) < _ON_FLOOR + error
    if on_floor and depth <= _SHALLOW:
        return True
    if on_floor or solid.radius > 0.9 * vessel.inner_half(depth).max():
        dips_in = measured(dip - depth / 4, _AT_ITS_END * own_error, "").holds
        if dips_in is not False:
            return dips_in
    # One view does not show whether a cup has a thick floor, or narrows so that things stick in it.
    return None if not vessel.model.is_exact and dip > max(depth / 3, _SHALLOW / 2) else False


def slope_under(solid: Solid, carrier: Solid) -> float:
    """In radians, of a container's floor. What is wedged above the floor may be at any angle."""
    if not carrier.opens_upwards:
        return 0.0
    points = solid.surface[0]
    gaps = carrier.over_floor(points[points[:, 2] < solid.bottom + _ON_FLOOR])
    gaps = gaps[np.isfinite(gaps)]
    is_wedged = not len(gaps) or gaps.min() > 2 * TOUCHING
    return math.pi if is_wedged else math.atan2(np.ptp(gaps), solid.radius)
