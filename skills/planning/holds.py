"""Where the hand can take a part with a joint, by a pinch or a push, and how far it can then move it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from caprig.robot.geometry.transforms import Array, cross, invert
from caprig.robot.objects.joints import Joint
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.grasps import GraspSampler, lean_costs
from caprig.skills.planning.hand_model import MARGIN, HandModel, half_turned
from caprig.skills.planning.obstacles import TABLE, UP, Obstacles, shifted

LEAD_IN = 0.01
"""Shut fingers start this far from the face that they push."""
KNOB = 0.07
"""A part with no longer a lever is turned between the fingers."""
_STEP, _STEP_ANGLE = 0.02, 0.2
_MOST_PINCHES, _MOST_POINTS, _PINCH_STEP = 160, 60, 0.007
_SQUARE, _ALIGNED = 0.8, 0.95
_TILTS = np.radians([0, 35, 65, 90])
"""From straight at a face to straight down beside it."""
_AWAY = 0.05
_PER_LEVER, _PER_FRICTION, _PUSHING, _PIVOTING, _PER_SHORTFALL = 0.12, 0.02, 0.03, 0.03, 0.4
_CRAMPED = 0.02


@dataclass(frozen=True, eq=False)
class Stroke:
    """A link's way from where it is."""

    solid: Solid
    joint: Joint
    change: float

    def shift(self, change: float) -> Array:
        """What that change does to anything on the link, as a transform of the base frame."""
        T = self.solid.T_base_solid
        return T @ self.joint.motion(change) @ invert(T)

    def velocities(self, points: Array) -> Array:
        """Of points (n, 3) on the link, for each unit of value in the stroke's direction."""
        own = self.joint.velocities(self.solid.to_local(points))
        return np.asarray(math.copysign(1, self.change) * own @ self.solid.rotation.T)

    @property
    def axis(self) -> Array:
        return self.solid.rotation @ self.joint.axis

    @property
    def changes(self) -> Array:
        """Evenly spaced, from none to all of it."""
        steps = abs(self.change) * max(self.joint.lever / _STEP, self.joint.is_hinge / _STEP_ANGLE)
        return np.linspace(0.0, self.change, max(math.ceil(steps), 2) + 1)

    def tool_poses(self, T_base_tool: Array, turning: float) -> Array:
        """(changes, ..., 4, 4), for a hand that makes that share of the link's turn."""
        poses = np.array([self.shift(change) @ T_base_tool for change in self.changes])
        turned = np.array([self.shift(turning * change) @ T_base_tool for change in self.changes])
        poses[..., :3, :3] = turned[..., :3, :3]
        return poses


@dataclass(frozen=True, eq=False)
class Hold:
    T_base_tool: Array
    """For a push, where the shut fingers meet the link."""
    opening: float
    width: float
    cost: float
    turning: float = 1.0
    """The share of a hinge's turn that the hand makes. For the rest, the part turns between the pads."""
    share: float = 1.0
    """Of the stroke, for which the hand has room."""

    @property
    def is_push(self) -> bool:
        return not self.opening


def holds(
    stroke: Stroke, moving: Obstacles, standing: Obstacles, hand: HandModel, ends_at_a_stop: bool
) -> list[Hold]:
    """Best first, whatever the arm can reach. A push cannot hold a part back, so it is for a stop."""
    everything = Obstacles(
        [*standing.solids, *(solid for solid in moving.solids if solid is not stroke.solid)]
    )
    found = [*_pinches(stroke, everything, hand), *_pushes(stroke, everything, hand, ends_at_a_stop)]
    ranked = []
    for turning in {hold.turning for hold in found}:
        own = [hold for hold in found if hold.turning == turning]
        shares = _room_along(stroke, own, moving, standing.plus(TABLE), hand)
        ends = stroke.tool_poses(np.array([hold.T_base_tool for hold in own]), turning)[-1]
        costs = _PER_SHORTFALL * (1 - shares) + np.minimum(
            lean_costs(ends[:, :3, 3], ends[:, :3, 2]) / 2, 0.1
        )
        # The fingers feel their way, but the palm needs room for the error of the pose.
        costs += _CRAMPED * (1 - hand.palm_gaps(standing, ends, LEAD_IN) / LEAD_IN)
        ranked += [
            replace(hold, share=share, cost=hold.cost + cost)
            for hold, share, cost in zip(own, shares.tolist(), costs.tolist(), strict=True)
            if share > 0
        ]
    return sorted(ranked, key=lambda hold: hold.cost)


def _room_along(
    stroke: Stroke, own: list[Hold], moving: Obstacles, standing: Obstacles, hand: HandModel
) -> Array:
    starts, openings = np.array([hold.T_base_tool for hold in own]), np.array([hold.opening for hold in own])
    is_free = []
    for change, poses in zip(stroke.changes, stroke.tool_poses(starts, own[0].turning), strict=True):
        free = hand.gaps(standing, poses, openings, MARGIN / 2) > MARGIN / 4
        if own[0].turning < 1:
            free &= hand.gaps(moving, invert(stroke.shift(change)) @ poses, openings, MARGIN) > 0
        is_free.append(free)
    return np.asarray(np.maximum(np.cumprod(is_free, axis=0).sum(axis=0) - 1, 0) / (len(is_free) - 1))


def _lever_costs(stroke: Stroke, points: Array) -> Array:
    return np.asarray(
        _PER_LEVER * (1 - np.linalg.norm(stroke.velocities(points), axis=1) / stroke.joint.lever)
    )


def _pinches(stroke: Stroke, others: Obstacles, hand: HandModel) -> Iterator[Hold]:
    joint = stroke.joint

    def costs(points: Array, axes: Array) -> Array:
        velocities = stroke.velocities(points)
        speeds = np.maximum(np.linalg.norm(velocities, axis=1), 1e-9)
        if joint.is_hinge and joint.lever < KNOB:
            return np.asarray(2 * speeds + _PER_LEVER * np.abs(axes @ stroke.axis))
        # Fingers that close along the way need no friction.
        along = np.abs(np.einsum("ij,ij->i", axes, velocities)) / speeds
        return np.asarray(_lever_costs(stroke, points) + _PER_FRICTION * (1 - along))

    sampler = GraspSampler(stroke.solid, others, hand, costs, _PINCH_STEP)
    for grasp in islice(sampler.grasps(), _MOST_PINCHES):
        T, cost = grasp.T_base_tool, grasp.cost
        if joint.is_hinge and joint.lever < KNOB:
            cost += _PER_LEVER * (1 - abs(float(T[:3, 2] @ stroke.axis)))
        can_pivot = joint.is_hinge and abs(T[:3, 1] @ stroke.axis) > _ALIGNED
        for pose in [T] if hand.is_lopsided else [T, half_turned(T)]:
            for turning in (1.0, 0.5, 0.0) if can_pivot else (1.0,):
                # The further it turns between the pads, the likelier it works its way out.
                pivoting = _PIVOTING * (turning < 1) * max((1 - turning) * abs(stroke.change), 1.0)
                yield Hold(pose, grasp.opening, grasp.width, cost + pivoting, turning)


def _pushes(stroke: Stroke, others: Obstacles, hand: HandModel, ends_at_a_stop: bool) -> Iterator[Hold]:
    points, normals = stroke.solid.surface
    velocities = stroke.velocities(points)
    speeds = np.linalg.norm(velocities, axis=1)
    faces = (np.einsum("ij,ij->i", normals, velocities) < -_SQUARE * speeds) & (
        speeds > stroke.joint.lever / 3
    )
    if not faces.any():
        return
    # On a small face, only the middle will do.
    middle = points[faces].mean(axis=0)
    chosen = np.flatnonzero(faces)[:: np.count_nonzero(faces) // _MOST_POINTS + 1]
    chosen = np.append(chosen, np.flatnonzero(faces)[np.linalg.norm(points[faces] - middle, axis=1).argmin()])
    inwards = velocities[chosen] / speeds[chosen, None]
    starts = np.array(
        [T for point, way in zip(points[chosen], inwards, strict=True) for T in _tips_on(point, way, hand)]
    )
    inwards, aims = (
        np.repeat(values, len(starts) // len(chosen), axis=0) for values in (inwards, points[chosen])
    )
    link, starts = Obstacles([stroke.solid]), shifted(starts, -_AWAY * inwards)
    shares = hand.cast(link, starts, 0.0, (_AWAY + MARGIN) * inwards, 0.0)
    poses = shifted(starts, (_AWAY + MARGIN) * shares[:, None] * inwards)
    before = shifted(poses, -LEAD_IN * inwards)
    fits = (shares > 0.4) & (shares < 1) & (hand.gaps(others.plus(TABLE), before, 0.0, MARGIN) >= MARGIN)
    fits &= (hand.gaps(link, before, 0.0, MARGIN) >= MARGIN) & (
        hand.palm_gaps(link, poses, LEAD_IN) >= LEAD_IN / 2
    )
    # It must still meet the face if it is a little off.
    for side in (0, 1):
        for sign in (1, -1):
            beside = shifted(before, sign * 2 * MARGIN * cross(inwards, poses[:, :3, side]))
            fits &= hand.cast(link, beside, 0.0, (LEAD_IN + MARGIN) * inwards, 0.0) < 1
    costs = _PUSHING * (1 if ends_at_a_stop else 4) + lean_costs(poses[:, :3, 3], poses[:, :3, 2])
    costs += _lever_costs(stroke, aims) + 0.2 * np.linalg.norm(cross(aims - middle, inwards), axis=1)
    for index in np.flatnonzero(fits & np.isfinite(costs)):
        yield Hold(poses[index], 0.0, 0.0, float(costs[index]))


def _tips_on(point: Array, inwards: Array, hand: HandModel) -> Iterator[Array]:
    """Tool poses with the tips of the shut fingers at the point."""
    across = cross(inwards, UP)
    across = across / np.linalg.norm(across) if np.linalg.norm(across) > 0.1 else cross(inwards, np.eye(3)[0])
    across /= np.linalg.norm(across)
    for tilt in _TILTS:
        z = math.cos(tilt) * inwards + math.sin(tilt) * cross(inwards, across)
        for y in (across, -across, cross(z, across), cross(across, z)):
            T = np.eye(4)
            T[:3, :3] = np.column_stack([cross(y, z), y, z])
            T[:3, 3] = point - hand.gripper.tip * math.cos(tilt) * z
            yield T
