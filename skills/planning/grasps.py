"""Grasps from any side: each pinch of the model at each lean of the hand, as deep as the scene lets it go."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.resting import is_in
from caprig.robot.geometry.convex import Indices
from caprig.robot.geometry.transforms import Array, Mask, apply, cross, invert, rotation_from_rpy
from caprig.robot.model.profile import Gripper
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.antipodal import PadContacts, pad_contacts, pinches
from caprig.skills.planning.hand_model import MARGIN, HandModel, half_turned
from caprig.skills.planning.obstacles import TABLE, UP, Obstacles, shifted
from caprig.skills.planning.ranking import best_of_each, cheapest_first, labels, merged

_LEANS = np.radians([0, 15, -15, 30, -30, 45, -45, 60, -60, 78, -78, 90, -90])
"""About the direction of closing, from the steepest approach."""
_MOST_PER_LEAN, _MOST_ASKEW = 200, 24
_ROOMY, _CLEAR = 2.3 * MARGIN, 3.3 * MARGIN
_FITS = ((4 * MARGIN, MARGIN), (_ROOMY, MARGIN), (1.4 * MARGIN, 0.7 * MARGIN), (MARGIN, 0.6 * MARGIN))
"""The room between each finger and the object, and that round the hand, from roomy to tight."""
_ASKEW = [(0.0, 0.0, yaw) for yaw in (0.3, -0.3, 0.55, -0.55)]
_ASKEW += [(roll, lean, 0.0) for roll in (0.15, -0.15, 0.27, -0.27) for lean in (0.0, 0.2, -0.2, 0.4, -0.4)]
"""The last resort among neighbours. The fingers then turn the object square, or hold it by two corners."""
_STEEPEST, _STEEPEST_ASKEW = 0.35, 0.65
"""The slant of a surface to the pads at which it is squeezed out, on smooth and on rough things."""
_NEARLY_LEVEL = 0.07
_DENSITY, _GRAVITY = 1000.0, 9.81
"""No mass is known, so everything is taken to be as heavy as water."""
_SAFETY, _PAD_LEVER = 8.0, 0.002
"""The grip as a multiple of the weight, and the torque that a pad safely bears for each newton of it."""
_SLIPPING_LEVER, _FULL_CONTACT = 0.009, 0.5
"""The same at which it slips, where that share of the pad's square touches."""
_STEADY_TORQUE, _CREEPING_TORQUE = 0.025, 0.2
_AMPLE = 80.0
"""So many times its weight would hold it if it were steel."""
_PER_STRAIN, _PER_OFFSET = 0.15, 10.0
_PER_LEAN, _PER_SLANT, _PER_LACK, _PER_TIGHTNESS, _LAST_RESORT = 0.03, 0.1, 2.0, 3.0, 0.08


@dataclass(frozen=True, eq=False)
class Grasp:
    T_base_tool: Array
    opening: float
    width: float
    """What the fingers should close on; 0 if that is not known."""
    cost: float = 0.0
    is_marginal: bool = False
    """It has so little hold or room that moving a neighbour first is the better way."""

    @property
    def is_doubtful(self) -> bool:
        """It holds by a mere edge of the pads, and will likely lose the object."""
        return self.is_marginal and self.cost > 2 * _LAST_RESORT

    def is_like(self, T_base_tool: Array) -> bool:
        """Whether the fingers would come to much the same places."""
        near = math.dist(self.T_base_tool[:3, 3], T_base_tool[:3, 3]) < 5 * MARGIN
        return near and abs(float(self.T_base_tool[:3, 1] @ T_base_tool[:3, 1])) > math.cos(0.4)


def grasps(solid: Solid, others: Obstacles, hand: HandModel) -> Iterator[Grasp]:
    """Those that have room among the `others` and the table, best first, whatever the arm can reach."""
    return GraspSampler(solid, others, hand).grasps()


def can_be_held(solid: Solid, hand: HandModel) -> bool:
    """As it lies, with nothing else near."""
    return next(grasps(solid, Obstacles([]), hand), None) is not None


def weight_of(solid: Solid) -> float:
    return solid.model.volume * _DENSITY * _GRAVITY


def may_swing(solid: Solid, T_base_tool: Array) -> bool:
    """Whether it may turn between the pads: its shape is uncertain, or its weight hangs far from them."""
    return not solid.model.is_exact or _torque(solid, T_base_tool) > _STEADY_TORQUE


def may_creep(solid: Solid, T_base_tool: Array) -> bool:
    """Whether it may go on turning for as long as it is carried."""
    return _torque(solid, T_base_tool) > _CREEPING_TORQUE


def _torque(solid: Solid, T_base_tool: Array) -> float:
    # Flat pads on flat faces bear much more than on any other shape.
    share = 1 / 8 if solid.model.is_symmetric else 1.0
    return share * weight_of(solid) * math.dist(solid.centre_of_mass[:2], T_base_tool[:2, 3])


def grip_force(solid: Solid, gripper: Gripper, T_base_tool: Array, turns: bool) -> float:
    """Enough for its weight, and for the torque of it about the pads, also if the hand `turns` it over."""
    offset = solid.centre_of_mass - T_base_tool[:3, 3]
    lever = np.linalg.norm(cross(offset, T_base_tool[:3, 1])) if turns else np.hypot(*offset[:2])
    # Flat pads meet a curved or uncertain shape at points, and it turns between those.
    least = firm_force(gripper) if turns or not solid.model.is_symmetric else gripper.force
    if not solid.is_container:
        # Something small and light is squeezed out of fingers that press far harder than it needs.
        least = min(least, max(gripper.force / 3, _AMPLE * weight_of(solid)))
    return min(max(least, weight_of(solid) * max(_SAFETY, float(lever) / _PAD_LEVER)), gripper.max_force)


def firm_force(gripper: Gripper) -> float:
    return min(2 * gripper.force, gripper.max_force)


def lean_costs(points: Array, approaches: Array) -> Array:
    """For the tool at points (n, 3) with its z along `approaches`. An arm leans best away from its base."""
    outward = np.einsum("ij,ij->i", approaches[:, :2], points[:, :2]) / np.hypot(*points[:, :2].T)
    inward = np.hypot(*approaches[:, :2].T) - outward
    lean = np.arccos(np.clip(-approaches[:, 2], -1, 1))
    return np.where(approaches[:, 2] > _NEARLY_LEVEL, np.inf, _PER_LEAN * lean * (1 + 0.7 * inward))


def lever_costs(solid: Solid, offsets: Array, axes: Array) -> Array:
    """For its centre of mass at `offsets` (n, 3) from pads that close along `axes`."""
    twisting = np.abs(np.einsum("ij,ij->i", cross(offsets, UP), axes))
    tipping, toppling = np.hypot(*offsets[:, :2].T), np.maximum(offsets[:, 2], 0.0)
    return np.asarray(min(0.6 + weight_of(solid) / 3, 2.0) * (twisting + 0.3 * tipping + 0.3 * toppling))


class GraspSampler:
    """For a part that its joint bears, `costs` of pinches' centres and axes replace those of its weight."""

    def __init__(
        self,
        solid: Solid,
        others: Obstacles,
        hand: HandModel,
        costs: Callable[[Array, Array], Array] | None = None,
        step: float | None = None,
    ) -> None:
        self._costs = costs or (lambda points, axes: lever_costs(solid, solid.centre_of_mass - points, axes))
        self._weight = 0.0 if costs else weight_of(solid)
        self._solid, self._others, self._hand, self._gripper = solid, others, hand, hand.gripper
        self._everything = others.plus(solid, TABLE)
        self._walls = Obstacles(other for other in others.solids if is_in(solid, other))
        self._centre_of_mass = solid.centre_of_mass
        self._given: set[bytes] = set()
        centres, axes, self._widths = pinches(solid.model, hand.gripper, step)
        self._centres, axes = apply(solid.T_base_solid, centres), axes @ solid.rotation.T
        # So slight a slope is perception's error, or a facet of something round.
        axes[np.abs(axes[:, 2]) < _NEARLY_LEVEL * (2 if solid.rolls else 1), 2] = 0.0
        self._axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)

    def grasps(self) -> Iterator[Grasp]:
        centres, axes = self._centres, self._axes
        steepest = np.append(1e-3 * self._solid.position[:2], -1.0) if len(centres) else -UP
        steepest = np.where(np.abs(axes[:, 2:]) > 1 - 1e-4, steepest, -UP)
        steepest = steepest - axes * np.einsum("ij,ij->i", steepest, axes)[:, None]
        steepest /= np.linalg.norm(steepest, axis=1, keepdims=True)
        sideways = cross(axes, steepest)
        approaches = np.vstack([math.cos(lean) * steepest + math.sin(lean) * sideways for lean in _LEANS])
        leans = np.repeat(np.arange(len(_LEANS)), len(centres))
        pinch = np.tile(np.arange(len(centres)), len(_LEANS))
        levers = self._costs(centres, axes)
        bounds = lean_costs(centres[pinch], approaches) + levers[pinch]
        bounds[self._meets_table(centres[pinch], axes[pinch], approaches)] = np.inf
        if not self._weight:
            bounds[self._is_boxed_in()[pinch]] = np.inf
        if len(self._solid.model.convex_parts) > 1 or not self._weight:
            open_ = np.flatnonzero(np.isfinite(bounds))
            bounds[open_[self._is_buried(pinch[open_], approaches[open_])]] = np.inf
        # A handle may leave room for only one way of closing, however much better another would be.
        kinds = 3 * leans + np.abs(axes @ self._solid.rotation).argmax(axis=1)[pinch] * (not self._weight)
        kept = best_of_each(kinds, bounds, _MOST_PER_LEAN)
        poses = np.zeros((len(kept), 4, 4))
        poses[:, :3, 1], poses[:, :3, 2], poses[:, 3, 3] = axes[pinch[kept]], approaches[kept], 1.0
        poses[:, :3, 0], poses[:, :3, 3] = cross(poses[:, :3, 1], poses[:, :3, 2]), centres[pinch[kept]]
        widths, bounds = self._widths[pinch[kept]], bounds[kept]
        square = cheapest_first(bounds, lambda batch: self._examine(poses[batch], widths[batch], False))
        steep = np.flatnonzero(leans[kept] == 0)[:_MOST_ASKEW]
        askew = self._askew(poses[steep], widths[steep]) if self._others.solids else iter(())
        return merged([(0.0, square), (_LAST_RESORT + bounds.min(initial=1.0), askew)])

    def _askew(self, poses: Array, widths: Array) -> Iterator[Grasp]:
        if self._solid.model.is_symmetric and len(poses):
            turned = np.tile(poses, (len(_ASKEW), 1, 1))
            turned[:, :3, :3] = np.vstack([poses[:, :3, :3] @ rotation_from_rpy(rpy) for rpy in _ASKEW])
            yield from self._examine(turned, np.tile(widths, len(_ASKEW)), True)

    def _meets_table(self, centres: Array, axes: Array, approaches: Array) -> Mask:
        """Even with the hand drawn back by half a finger."""
        gripper, rise = self._gripper, -approaches[:, 2]
        edgeways = np.sqrt(np.maximum(1 - axes[:, 2] ** 2 - rise**2, 0.0))
        hanging = (gripper.palm[0] * edgeways + gripper.palm[1] * np.abs(axes[:, 2])) / 2
        return np.asarray(centres[:, 2] + rise * (gripper.throat + gripper.finger[2] / 2) < hanging)

    def _is_boxed_in(self) -> Mask:
        """Whether a finger would be in another object, as it is at most of a drawer's walls."""
        beside = self._axes * (self._widths[:, None] / 2 + self._gripper.finger[1] / 2 + MARGIN)
        fingers = shifted(np.eye(4), np.vstack([self._centres + beside, self._centres - beside]))
        gaps = self._others.gaps(np.zeros((1, 3)), fingers, self._gripper.finger[1] / 2)
        return np.asarray((gaps < self._gripper.finger[1] / 2).reshape(2, -1).any(axis=0))

    def _is_buried(self, pinch: Indices, approaches: Array) -> Mask:
        """Whether a finger would have to go through the object itself."""
        _, thickness, length = self._gripper.finger
        beside = self._axes[pinch] * (self._widths[pinch, None] / 2 + thickness / 2 + MARGIN)
        behind = np.linspace(0, length, 6)[:, None, None] * approaches
        points = self._centres[pinch] - behind + np.array([beside, -beside])[:, None]
        distances = self._solid.distance(points.reshape(-1, 3)).reshape(2 * len(behind), len(pinch))
        return np.asarray(distances.min(axis=0) < thickness / 3)

    def _examine(self, poses: Array, widths: Array, askew: bool) -> Iterator[Grasp]:
        gripper, hand = self._gripper, self._hand
        pads = self._pads(poses, widths, askew)
        widths = np.where(np.isnan(pads.widths), widths, pads.widths)
        poses = shifted(poses, poses[:, :3, 1] * np.nan_to_num(pads.offsets)[:, None])
        poses, widths = np.vstack([poses, half_turned(poses)]), np.tile(widths, 2)
        if not hand.is_lopsided:
            poses, widths = poses[: len(poses) // 2], widths[: len(poses) // 2]
        poses, slacks = self._as_deep_as_there_is_room(poses, widths)
        usable = slacks > 0
        poses, widths, slacks = poses[usable], widths[usable], slacks[usable]
        openings = widths + 2 * slacks
        pads = self._pads(poses, widths, askew)
        # A square patch holds well. Going deeper only leaves the fingers less room where it is set down.
        surplus = pads.depths - 1.1 * gripper.finger[0]
        lack = np.maximum(-surplus, 0.0)
        near = _CLEAR - hand.gaps(self._others, poses, openings, _CLEAR)
        offsets = self._centre_of_mass - poses[:, :3, 3]
        touching = np.minimum(pads.areas / (_FULL_CONTACT * gripper.finger[0] ** 2), 1.0)
        touching *= np.minimum(pads.depths / (4 * MARGIN), 1.0)
        bearable = gripper.max_force * _SLIPPING_LEVER * touching
        strains = self._weight * np.maximum(np.hypot(*offsets[:, :2].T) - MARGIN, 0.0) / bearable
        # A neighbour that reaches in between a finger and the object would be gripped with it.
        is_jammed = hand.gaps(self._others, poses, widths + MARGIN, MARGIN) == 0
        costs = (
            lean_costs(poses[:, :3, 3], poses[:, :3, 2])
            + self._costs(poses[:, :3, 3], poses[:, :3, 1])
            + _PER_STRAIN * strains
            + _PER_SLANT * pads.slants**2 / _STEEPEST
            + _PER_LACK * (lack + lack**2 / gripper.finger[0] + (_FITS[0][0] - slacks))
            + _PER_TIGHTNESS * near
            + 0.3 * (np.abs(pads.centres[:, 0]) + np.maximum(surplus, 0.0))
            # What is round is squeezed out past the pad's edge, which perception's error brings nearer.
            + _PER_OFFSET
            * np.maximum(np.abs(pads.centres[:, 0]) - MARGIN, 0.0)
            * bool(self._solid.model.round_axes)
            + 0.05 * widths
            + _LAST_RESORT * (askew + 3 * is_jammed + 3 * np.maximum(1 - pads.depths / (3 * MARGIN), 0.0))
        )
        holds = (pads.slants < (_STEEPEST_ASKEW if askew else _STEEPEST)) & (pads.depths > MARGIN / 2)
        if self._weight and self._walls.solids:
            # A bin's wall must not be gripped along with its contents.
            holds &= np.all([hand.gaps(self._walls, poses, gap, MARGIN) > 0 for gap in (0.0, widths)], axis=0)
        costs = np.where(holds & (strains < 1), costs, np.inf)
        is_marginal = (pads.depths < 2 * MARGIN) | (slacks <= MARGIN) | is_jammed
        # Of those that differ little only the best is given, though every depth counts.
        offsets, approaches = poses[:, :3, 3] - self._centre_of_mass, poses[:, :3, 2]
        depths = np.einsum("ij,ij->i", offsets, approaches)
        steps = [depths / (2 * MARGIN), offsets / (6 * MARGIN), approaches / 0.25, poses[:, :3, 1] / 0.3]
        alike = np.column_stack(steps).round()
        for i in best_of_each(labels(alike), costs, 1).tolist():
            key = (alike[i] + 0.0).tobytes()
            if key not in self._given:
                self._given.add(key)
                width = 0.0 if askew else float(pads.widths[i])
                yield Grasp(poses[i], float(openings[i]), width, float(costs[i]), bool(is_marginal[i]))

    def _as_deep_as_there_is_room(self, poses: Array, widths: Array) -> tuple[Array, Array]:
        """Each hand comes in along its fingers. Returns where it stops, and its slack; 0 if it has none."""
        stroke, spare = 1.3 * self._gripper.finger[2], (self._gripper.max_width - widths) / 2
        costs, slacks, short = np.full(len(poses), np.inf), np.zeros(len(poses)), np.zeros(len(poses))
        for most, margin in _FITS:
            slack = np.minimum(most, spare)
            tightness = _PER_LACK * (_FITS[0][0] - slack) + _PER_TIGHTNESS * (MARGIN - margin)
            open_: Indices = np.flatnonzero((costs > tightness + 1e-6) & (slack > margin))
            if not len(open_):
                continue
            shifts, openings = stroke * poses[open_, :3, 2], (widths + 2 * slack)[open_]
            shares = self._hand.cast(
                self._everything, shifted(poses[open_], -shifts), openings, shifts, margin
            )
            stopped = shifted(poses[open_], (shares - 1)[:, None] * shifts)
            near = _CLEAR - self._hand.gaps(self._others, stopped, openings, _CLEAR)
            # Where the hand goes in only a little, each millimetre of depth is worth much.
            cost = tightness[open_] + 2 * _PER_LACK * stroke * (1 - shares) + _PER_TIGHTNESS * near
            better = (shares > 0) & (cost < costs[open_])
            chosen = open_[better]
            costs[chosen], slacks[chosen], short[chosen] = cost[better], slack[chosen], 1 - shares[better]
        return shifted(poses, -stroke * short[:, None] * poses[:, :3, 2]), slacks

    def _pads(self, poses: Array, widths: Array, askew: bool) -> PadContacts:
        # What is gripped askew turns until more of it touches.
        solid, give = self._solid, 1.5 * MARGIN if askew else MARGIN / 2
        return pad_contacts(solid.model, self._gripper, invert(solid.T_base_solid) @ poses, widths, give)
