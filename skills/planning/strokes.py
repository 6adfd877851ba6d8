"""Planning the straight strokes that push an object to a point, round its neighbours."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from caprig.monitors.perception.regions import heading_of
from caprig.robot.geometry.transforms import Array, pointing_down, rotation_from_vector, rotation_z, transform
from caprig.robot.model.cell import Cell
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.hand_model import MARGIN, half_turned, hand_of
from caprig.skills.planning.obstacles import Obstacles

RUN_UP = 0.012
"""The fingers come down this far from the object."""
NEGLIGIBLE = 0.003
_MARGIN, _STRAY = 0.014, 0.06
"""The room kept from neighbours, and how far the object's centre may leave the work area."""
_LOW, _PALM_GAP, _SHUT = 0.006, 0.006, 0.004
_LEANS = np.radians([38, 50, 60])
_DETOURS = np.arange(-0.3, 0.301, 0.02)
_TURN_COST = 0.1
_BOXY = 0.92
"""The share of its rectangle that the outline of a mesh with square faces fills."""
_LONGEST, _LONGEST_IF_IRREGULAR = 0.16, 0.07
"""An irregular shape turns off the fingers sooner."""


@dataclass(frozen=True, eq=False)
class Stroke:
    poses: list[Array]
    """Of the tool where the shut fingers meet the object: the ways in which the hand has room."""
    shift: Array
    """(3,): how far the object should go."""
    longest: float
    """How far it may be pushed between two looks."""


@dataclass(frozen=True)
class StrokeSearch:
    """Flat fingers push a box straight only square to a face, and anything else towards its weight."""

    cell: Cell
    solid: Solid
    neighbours: Obstacles
    reaches: Callable[[Array], bool]
    """Whether the arm can take a pose on an empty table."""

    def route(self, goal: Array) -> list[Stroke] | None:
        """The shortest with at most three strokes that has room."""
        outlines = [footprint(solid) for solid in self.neighbours.solids]
        for corners in sorted(self._routes(goal), key=_cost):
            legs = [(a, b) for a, b in pairwise(corners) if math.dist(a, b) > NEGLIGIBLE]
            # A way that matters may have been cut into legs that each do not.
            left = corners[-1] - corners[0] - sum(b - a for a, b in legs)
            if np.linalg.norm(left) > math.sqrt(2) * NEGLIGIBLE:
                continue
            if all(self._slides_clear(a, b, outlines) for a, b in legs):
                strokes = [self._stroke(a, b) for a, b in legs]
                if all(s.poses for s in strokes) and all(map(self._is_in_reach, strokes)):
                    return strokes
        return None

    @cached_property
    def _itself(self) -> Obstacles:
        """The object, at the origin."""
        return Obstacles([self.solid.at(transform(self.solid.position * (0, 0, 1), self.solid.rotation))])

    @cached_property
    def _square(self) -> float | None:
        """The heading of its faces, if it is like a box."""
        solid = self.solid
        if solid.model.is_symmetric:
            return None if solid.is_round else solid.yaw
        points = solid.model.corners @ solid.rotation.T
        heading = heading_of(points)
        area = cv2.contourArea(cv2.convexHull(points[:, :2].astype(np.float32)))
        return heading if area > _BOXY * np.ptp(points @ rotation_z(heading), axis=0)[:2].prod() else None

    def _is_in_reach(self, stroke: Stroke) -> bool:
        ends = (transform(-RUN_UP * stroke.shift / np.linalg.norm(stroke.shift)), transform(stroke.shift))
        return any(all(self.reaches(end @ T) for end in ends) for T in stroke.poses)

    def _routes(self, goal: Array) -> Iterator[list[Array]]:
        start, area = self.solid.position[:2], self.cell.work_area
        offset = goal - start
        heading = math.atan2(offset[1], offset[0]) if self._square is None else self._square
        c, s = math.cos(heading), math.sin(heading)
        axes = np.array([[c, s], [-s, c]])
        routes = []
        for first, second in (axes, axes[::-1]):
            for detour in (offset @ first, *(offset @ first / 2 + _DETOURS)):
                corner = start + detour * first
                routes.append([corner, corner + (offset @ second) * second])
        if self._square is None:
            routes += [[start + offset * share + d * axes[1]] for d in _DETOURS for share in (0.2, 0.5, 0.8)]
        bounds = np.max([area.half + _STRAY, abs(start - area.centre), abs(goal - area.centre)], axis=0)
        for corners in routes:
            if all((abs(corner - area.centre) <= bounds + 1e-9).all() for corner in corners):
                yield [start, *corners, goal]

    def _slides_clear(self, start: Array, end: Array, outlines: list[Array]) -> bool:
        """It may start or end nearer to a neighbour than the margin, but comes no nearer in between."""
        own, shifts = footprint(self.solid), np.linspace(start, end, 25) - self.solid.position[:2]
        for outline in outlines:
            gaps = separation(own, outline, shifts)
            if gaps.min() < min(_MARGIN, gaps[0] - 0.001, max(gaps[-1] - 0.001, _MARGIN / 2)):
                return False
        return True

    def _stroke(self, start: Array, end: Array) -> Stroke:
        shift, hand = np.append(end - start, 0.0), hand_of(self.cell)
        run_up, poses = RUN_UP * shift / np.linalg.norm(shift), []
        for T in self._hands(shift / np.linalg.norm(shift)):
            if not hand.can_come_down(self._itself, transform(-run_up) @ T, _SHUT):
                continue
            T[:2, 3] += start
            if self.cell.workspace.room(T[:3, 3] + np.array([-run_up, shift])).min() > 0.002:
                poses += [
                    pose
                    for pose in (T, half_turned(T))
                    if hand.can_move(self.neighbours, transform(-run_up) @ pose, _SHUT, run_up + shift)
                    and all(
                        hand.can_come_down(self.neighbours, transform(s) @ pose, _SHUT)
                        for s in (-run_up, shift)
                    )
                ]
        is_regular = self._square is not None or self.solid.is_round
        return Stroke(poses, shift, _LONGEST if is_regular else _LONGEST_IF_IRREGULAR)

    def _hands(self, forward: Array) -> Iterator[Array]:
        """Behind an object at the origin. Where it would tip if pushed so high up, the hand leans."""
        solid, gripper = self.solid, self.cell.arm.gripper
        down = pointing_down(math.atan2(forward[1], forward[0]))
        low = float(np.clip(solid.top / 2, MARGIN, _LOW))
        tips = max(low, solid.top + _PALM_GAP - gripper.throat - gripper.tip)
        if tips < 0.8 * solid.reach(-forward):
            yield self._met(transform((0, 0, tips + gripper.tip), down), forward)
        for lean in _LEANS:
            height = low + gripper.finger[0] / 2 * math.sin(lean) + gripper.tip * math.cos(lean)
            T = self._met(transform((0, 0, height), down @ rotation_from_vector((0, lean, 0))), forward)
            # What widens upwards would meet the palm first.
            if (
                solid.model.is_symmetric
                or hand_of(self.cell).palm_gaps(self._itself, T[None], MARGIN)[0] >= MARGIN
            ):
                break
        yield T

    def _met(self, T_base_tool: Array, forward: Array) -> Array:
        """That pose of the tool, moved to where it first touches on the line through the object's weight."""
        solid, hand = self.solid, hand_of(self.cell)
        if solid.model.is_symmetric:
            tip = T_base_tool[:3, :3] @ (0, 0, hand.gripper.tip)
            ahead = tip @ forward + hand.gripper.finger[0] / 2 * abs(T_base_tool[:3, 0] @ forward)
            return transform(-(solid.reach(-forward) + ahead) * forward) @ T_base_tool
        run = (2 * solid.radius + hand.reach) * forward
        start = transform((solid.centre_of_mass - solid.position) * (1, 1, 0) - run) @ T_base_tool
        share = hand.cast(self._itself, start[None], _SHUT, run, 0.0)[0]
        return transform(share * run) @ start


def _cost(corners: list[Array]) -> float:
    lengths = [length for a, b in pairwise(corners) if (length := math.dist(a, b)) > NEGLIGIBLE]
    # Long strokes go first, so that the short ones can make up for their errors.
    return sum(length * (1 + 0.01 * index) + _TURN_COST for index, length in enumerate(lengths))
