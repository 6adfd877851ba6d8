"""Searching a segment for one part: every resting pose and yaw coarsely, then the best few finely."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.climbing import climb
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.refinement import (
    FREE,
    LET_IN,
    limits_for,
    moves_for,
    pivot_of,
    refined,
    rested,
    stride_for,
    tilted_if_better,
)
from caprig.monitors.perception.fitting.shading import true_to_its_shading
from caprig.monitors.perception.fitting.surfaces import COARSE, surface_of
from caprig.monitors.perception.fitting.voting import voted_centres
from caprig.monitors.perception.regions import heading_of
from caprig.monitors.perception.resting import TOUCHING, gap_under
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import (
    Array,
    Vec3,
    rotation_from_vector,
    rotation_z,
    transform,
    turn_between,
    vec3,
)
from caprig.robot.objects.assembly import Assembly
from caprig.robot.objects.footprint import depth_within, footprint
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.parts import Part
from caprig.robot.objects.solid import Solid

_MOST_POINTS = 300
_COARSE_PIXELS, _MIDDLE_PIXELS = 160, 450
_COARSE_SLACK = 0.004
_YAWS, _FINE_YAWS = 12, 36
"""In a whole turn."""
_VOTED_YAWS, _FEWEST_VOTES, _VOTED_SLACK = 24, 0.1, 0.008
_KEPT, _FINISHED = 7, 2
_ALIKE = math.cos(math.radians(35))
OTHER_WAY_UP = math.radians(25)
_UP = np.array([0.0, 0.0, 1.0])
_MOST_UNSEEN = 0.03
"""A mesh that nothing covers is at most this much taller than it looks."""
_LONG, _LEANING_MUST_GAIN = 1.8, 1.1
_BOARD, _LYING = 0.008, 0.94
_GOOD = 0.85
"""The share of a segment's cost above which a resting pose needs no tilt."""


@dataclass(frozen=True, eq=False)
class Segment:
    explanation: Explanation
    pixels: Pixels
    supports: Sequence[Solid]

    @cached_property
    def points(self) -> Array:
        """Where depth is missing altogether, they are on whatever explains the pixels now."""
        pixels = self.pixels[:: len(self.pixels) // _MOST_POINTS + 1]
        points = self.explanation.points_at(pixels)
        return points if len(points) >= 3 else self.explanation.points_behind(pixels)

    @cached_property
    def top(self) -> float:
        heights = np.sort(self.points[:, 2])
        return float(heights[-1 - len(heights) // 16])

    @cached_property
    def cost(self) -> float:
        """The most that explaining it could gain."""
        return float(self.explanation.image.pixels[..., s.COST].take(self.pixels).sum())

    @cached_property
    def heading(self) -> float:
        return heading_of(self.points)

    @cached_property
    def loads(self) -> list[Solid]:
        """What is known to be just over it, with nothing known underneath."""
        centre = self.points.mean(axis=0)
        above = [o for o in self.supports if math.dist(o.position[:2], centre[:2]) < o.radius + _MOST_UNSEEN]
        above = [o for o in above if centre[2] < o.position[2] and o.bottom < self.top + 2 * _MOST_UNSEEN]
        return [
            o for o in above if gap_under(o, [other for other in self.supports if other is not o]) > TOUCHING
        ]

    def anchors(self, reach: float) -> Iterator[Array]:
        """Sets of its points that one object of this reach might show: round its top and, if the segment is
        larger than that, at its ends."""
        points, flat = self.points, self.points[:, :2]
        if np.ptp(flat, axis=0).max() < 2.2 * reach:
            yield points
            return
        along = flat @ np.linalg.eigh(np.cov(flat.T))[1][:, 1]
        for values in (points[:, 2], along, -along):
            centre = flat[np.argsort(values)[-1 - len(values) // 30]]
            for _ in range(2):
                near = points[np.hypot(*(flat - centre).T) <= 1.3 * reach]
                centre = near[:, :2].mean(axis=0)
            yield near

    def boards(self) -> Iterator[Array]:
        """Its points at the commonest height, and the rest, as where a shelf meets a wall of its colour."""
        heights = self.points[:, 2]
        is_level = np.abs(heights - heights[:, None]) < _BOARD
        on_board = is_level[is_level.sum(axis=1).argmax()]
        if 0.15 < on_board.mean() < 0.9:
            yield from (self.points[on_board], self.points[~on_board])

    def levels(self, point: Array) -> list[float]:
        """The heights at which something could stand there."""
        levels = [0.0]
        for solid in self.supports:
            if math.dist(point[:2], solid.position[:2]) > solid.radius + 0.01:
                continue
            if solid.opens_upwards and solid.depth_inside(point[None])[0] > 0:
                levels.append(solid.floor)
            elif depth_within(footprint(solid), point[:2]) > -0.01:
                levels.append(solid.top)
        return levels


class Search:
    """For one part in one segment. `tone` is None for a part of any colour.

    Unless it `may_float`, it is looked for only on what is known to be there.
    `shares` of their travel pose its joints, by their links.
    """

    def __init__(
        self,
        segment: Segment,
        part: Part,
        tone: Vec3 | None,
        may_float: bool = True,
        shares: dict[int, float] | None = None,
    ) -> None:
        self._shares = shares or {}
        self._segment, self._explanation, self._part, self._tone = segment, segment.explanation, part, tone
        self._resize = part.smallest != part.largest and part.model is None
        states, rests = self._voted_starts(may_float) if part.is_furniture else self._starts(may_float)
        self.promise = -math.inf
        """The best gain of the coarse search."""
        if not len(states):
            return
        size = vec3(np.median(states[:, s.SIZE : s.ROUND], axis=0))
        self._example = example = Hypothesis(part, Solid(self._sized(size), s.pose_of(states[0])), tone)
        self._obstacles = self._explanation.obstacles_near(
            example.solid.at(transform(segment.points.mean(axis=0)))
        )
        self._coarse = surface_of(example.solid.model, tone, COARSE)
        moves = moves_for(example, max(min(size) / 4, max(size) / 10))
        moves = moves if part.is_furniture else moves[~moves[:, s.TURN :].any(axis=1)]
        gains = self._climb(states, rests, moves, 0, _COARSE_PIXELS, _COARSE_SLACK)
        order = np.argsort(-gains, kind="stable")
        self._states, self._rests, self.promise = states[order], rests[order], float(gains.max())
        if (
            may_float
            and self._is_long
            and not part.fixed_up
            and self.promise < segment.cost / 2
            and self._is_covered
        ):
            self.promise = max(self.promise, self._leaning[1])

    def fits(self) -> list[tuple[Hypothesis, float]]:
        """Different poses with their gains, best first."""
        explanation, segment, example = self._explanation, self._segment, self._example
        kept = _distinct(self._states, _KEPT if self._part.model else 2 * _FINISHED)
        states, rests, gains = self._states[kept], self._rests[kept], np.zeros(len(kept))
        step = self._step
        for index in range(len(kept)):
            moves = moves_for(example.in_state(states[index]), step, resize=self._resize)
            one = np.s_[index : index + 1]
            gains[one] = self._climb(states[one], rests[one], moves, 1, _MIDDLE_PIXELS, _COARSE_SLACK / 2)
        order = np.argsort(-gains, kind="stable")
        order = order[gains[order] >= gains.max() - 0.2 * abs(gains.max())]
        found = []
        for index in order[_distinct(states[order], _FINISHED)]:
            hypothesis = example.in_state(states[index])
            if not self._part.model or rests[index] not in segment.levels(hypothesis.solid.position):
                hypothesis, _ = refined(explanation, hypothesis, step / 2, resize=self._resize)
            found.append(rested(explanation, hypothesis, segment.supports, resize=self._resize))
        found = sorted(self._weighed(found), key=lambda fit: -fit[1])
        if self._part.model and self._part.model.is_exact and not self._part.is_furniture:
            found = sorted([*found, *self._spun(found[0][0])], key=lambda fit: -fit[1])
        if found[0][1] < _GOOD * segment.cost and self._part.colors and not self._part.fixed_up:
            found[0] = tilted_if_better(explanation, *found[0], step)
            is_poor = self._is_long and found[0][1] < _GOOD * segment.cost
            if is_poor and self._leaning[1] > _LEANING_MUST_GAIN * found[0][1]:
                found.insert(0, rested(explanation, self._leaning[0], segment.supports))
        return found

    @property
    def _is_long(self) -> bool:
        _, middle, longest = sorted(self._part.largest)
        return bool(self._part.model and self._part.model.is_exact and longest > _LONG * middle)

    @property
    def _step(self) -> float:
        return max(min(self._example.solid.size) / 6, max(self._example.solid.size) / 14)

    @cached_property
    def _leaning(self) -> tuple[Hypothesis, float]:
        """The best pose with its length along the segment's, at any roll, as when it leans in a bowl."""
        example, points, step = self._example, self._segment.points, self._step
        along, centre = np.linalg.eigh(np.cov(points.T))[1][:, 2], points.mean(axis=0)
        own, ray = np.eye(3)[np.argmax(example.solid.size)], centre - self._explanation.eye
        centre = centre + ray / np.linalg.norm(ray) * min(example.solid.size) / 3
        rotations = (
            rotation_from_vector(along * roll) @ turn_between(own, end * along)
            for end in (1, -1)
            for roll in np.arange(0, math.tau, math.tau / 6)
        )
        states = np.array([example.at(example.solid.at(transform(centre, R))).state for R in rotations])
        moves, rests = moves_for(example, step, ray=ray, tilt=True), np.full(len(states), FREE)
        gains = self._climb(states, rests, moves, 1, _COARSE_PIXELS, _COARSE_SLACK)
        best = (example.in_state(states[index]) for index in np.argsort(-gains)[: _FINISHED + 1])
        return max((refined(self._explanation, one, step / 2, tilt=True) for one in best), key=lambda f: f[1])

    def _weighed(self, fits: list[tuple[Hypothesis, float]]) -> list[tuple[Hypothesis, float]]:
        """Depth flattens what is small, which then seems to lie. Its shading tells, and most parts stand."""
        stands = np.array([abs(fit.solid.rotation[2, 2]) > _ALIKE for fit, _ in fits])
        if self._part.model or stands.all() or not stands.any():
            return fits
        weights = np.array([true_to_its_shading(self._explanation, f, self._segment.pixels) for f, _ in fits])
        weights = weights**2 * np.where(stands, 1.0, _LYING)
        return [(fit, gain * share) for (fit, gain), share in zip(fits, weights / weights.max(), strict=True)]

    def _spun(self, best: Hypothesis) -> Iterator[tuple[Hypothesis, float]]:
        """The best of its turns about its own axes, and the best that is another way up.

        Only a handle or a label may tell these apart, and no small step leads from one to another.
        """
        solid = best.solid
        pivot = pivot_of(solid)
        if np.array_equal(pivot, solid.position):
            pivot = np.append(solid.centre_of_mass[:2], solid.position[2])
        elif not self._part.fixed_up:
            yield self._turned_finely(best, pivot)
        angles = np.arange(1, _YAWS) * math.tau / _YAWS
        longest = solid.rotation[:, np.argmax(solid.size)]
        spins = [
            axis * angle for axis in (_UP, *([longest] if abs(longest[2]) < 0.5 else [])) for angle in angles
        ]
        spins += [axis * math.pi for axis in solid.rotation.T if abs(axis[2]) < 0.5]
        spins = spins[: len(angles)] if self._part.fixed_up else spins
        poses = (transform(pivot, rotation_from_vector(spin)) @ transform(-pivot) for spin in spins)
        turned = [solid.at(T @ solid.T_base_solid) for T in poses]
        turned = [
            one for one in turned if abs(one.top - one.bottom - solid.top + solid.bottom) < 2 * TOUCHING
        ]
        states = np.array([best.at(one).state for one in turned])
        moves = moves_for(best, self._explanation.pitch_at(solid.position))[:2]
        gains = self._climb(states, np.full(len(states), solid.bottom), moves, 0, _MIDDLE_PIXELS, 0.0)
        own = self._climb(best.state[None].copy(), np.array([solid.bottom]), moves, 0, _MIDDLE_PIXELS, 0.0)[0]
        is_other_way_up = np.array([abs(one.tilt - solid.tilt) > OTHER_WAY_UP for one in turned])
        for index in {gains.argmax(), np.where(is_other_way_up, gains, -np.inf).argmax()}:
            if gains[index] > (_GOOD if is_other_way_up[index] else 1.0) * own:
                yield rested(self._explanation, best.in_state(states[index]), self._segment.supports)

    def _turned_finely(self, best: Hypothesis, pivot: Array) -> tuple[Hypothesis, float]:
        """Where a mug's handle is hidden only its print shows the turn, and the coarse surface blurs that."""
        explanation, solid = self._explanation, best.solid
        turns = (rotation_z(k * math.tau / _FINE_YAWS) for k in range(_FINE_YAWS))
        poses = (transform(pivot, turn) @ transform(-pivot) @ solid.T_base_solid for turn in turns)
        image, surface, stride = explanation.image, best.surface, stride_for(explanation, solid)
        turned = [best.at(solid.at(T)) for T in poses]
        gains = np.array([s.compare(image, surface, one.state, stride, 0.0, 0)[s.GAIN] for one in turned])
        # Its position has been fitted to its present turn, which therefore has a head start.
        peaks = np.flatnonzero(gains >= np.maximum(np.roll(gains, 1), np.roll(gains, -1)))
        peaks = peaks[np.argsort(-gains[peaks], kind="stable")[: _FINISHED + 1]]
        fits = (rested(explanation, turned[peak], self._segment.supports) for peak in peaks)
        return max(fits, key=lambda fit: fit[1])

    def _climb(
        self, states: Array, rests: Array, moves: Array, halvings: int, pixels: int, slack: float
    ) -> Array:
        stride, limits = (
            stride_for(self._explanation, self._example.solid, pixels),
            limits_for(self._example, self._resize),
        )
        limits[:, s.SIZE : s.ROUND] = self._part.smallest, self._part.largest
        return climb(
            self._explanation.image,
            self._coarse,
            states,
            rests,
            moves,
            limits,
            self._obstacles,
            halvings,
            stride,
            slack,
        )

    def _voted_starts(self, may_float: bool) -> tuple[Array, Array]:
        """Furniture is often half hidden, and need not rest on anything."""
        segment, part = self._segment, self._part
        model = self._sized(part.largest)
        upright = turn_between(np.array(part.fixed_up), _UP)
        half = model.reach(-upright[2])
        heights = half - LET_IN, max(half + LET_IN, segment.top if may_float else 0.0)
        rotations = [
            rotation_z(segment.heading + k * math.tau / _VOTED_YAWS) @ upright for k in range(_VOTED_YAWS)
        ]
        votes = [voted_centres(model, R, segment.points, self._explanation.eye, heights) for R in rotations]
        order = [
            k
            for k in np.argsort([-share for _, share in votes], kind="stable")
            if votes[k][1] > _FEWEST_VOTES
        ]
        states = np.array([[*votes[k][0], *model.size, 0, *rotations[k].ravel()] for k in order]).reshape(
            -1, s.STATE
        )
        surface, image = surface_of(model, self._tone, COARSE), self._explanation.image
        stride = stride_for(self._explanation, Solid(model, transform(segment.points[0])), _COARSE_PIXELS)
        gains = [s.compare(image, surface, state, stride, _VOTED_SLACK, 0)[s.GAIN] for state in states]
        states = states[[k for k in np.argsort(np.negative(gains), kind="stable")[:_KEPT] if gains[k] > 0]]
        return states, np.full(len(states), FREE)

    def _starts(self, may_float: bool) -> tuple[Array, Array]:
        segment, part, eye = self._segment, self._part, self._explanation.eye
        extents = np.ptp(segment.points, axis=0)
        model = self._sized(
            vec3(np.clip([*extents[:2].max().repeat(2), segment.top], part.smallest, part.largest))
        )
        tolerance = 0.008 + 1.5 * self._explanation.sigma_at(segment.points[0])
        states, rests = [], []
        anchors = segment.anchors(math.hypot(*sorted(part.largest)[1:]) / 2)
        for points in (*anchors, *(segment.boards() if part.fixed_up else ())):
            centre, top = points.mean(axis=0), float(np.sort(points[:, 2])[-1 - len(points) // 16])
            levels = np.array(segment.levels(centre))
            lowest, highest = np.percentile(points[:, 2], (3, 99))
            under = max(levels[levels <= max(lowest + tolerance, 0)].max(), lowest - tolerance)
            for resting, yaws in _orientations(part, model, segment.heading):
                rotations = np.array([rotation_z(yaw) @ resting for yaw in yaws])
                sizes = self._sizes(model, points, rotations, top - under)
                unit = surface_of(model, self._tone, COARSE).vertices
                height = float(np.ptp((unit * sizes[0]) @ resting[2]))
                level = levels[np.abs(levels - top + height).argmin()]
                if part.model and highest - height < levels.min() - _MOST_UNSEEN and not self._is_covered:
                    continue
                if not may_float and top - height > level + tolerance:
                    continue
                rest = level if top - height < level + tolerance else top - height
                positions = centre - _shown_centres(
                    model, rotations, sizes, eye - centre, self._resize and model.is_symmetric
                )
                for load in segment.loads:
                    under_it = np.tile(load.position, (len(yaws), 1))
                    states.append(np.hstack([under_it, sizes, 0 * sizes[:, :1], rotations.reshape(-1, 9)]))
                    nearest = levels[np.abs(levels - load.bottom + height).argmin()]
                    rests += [
                        nearest if load.bottom - height < nearest + tolerance else load.bottom - height
                    ] * len(yaws)
                states.append(np.hstack([positions, sizes, 0 * sizes[:, :1], rotations.reshape(-1, 9)]))
                rests += [rest] * len(yaws)
        return np.vstack([np.empty((0, s.STATE)), *states]), np.array(rests, float)

    def _sized(self, size: Vec3) -> ObjectModel:
        model = self._part.sized(size)
        if not (self._shares and isinstance(model, Assembly)):
            return model
        return model.posed({link: model.joints[link].value_at(share) for link, share in self._shares.items()})

    def _sizes(self, model: ObjectModel, points: Array, rotations: Array, height: float) -> Array:
        sizes = np.tile(self._part.largest, (len(rotations), 1))
        if self._resize:
            low, high = np.percentile(points @ rotations, (3, 97), axis=1)
            sizes = np.where(np.abs(rotations[:, 2]) > 0.9, height, high - low)
            if isinstance(model, Assembly):
                sizes = sizes * model.size / np.ptp(model.corners, axis=0)
            round_axes = 3 if self._part.is_uniform else model.round_axes
            sizes[:, :round_axes] = sizes[:, :round_axes].max(axis=1, keepdims=True, initial=0)
        return np.asarray(np.clip(sizes, self._part.smallest, self._part.largest))

    @cached_property
    def _is_covered(self) -> bool:
        return self._explanation.borders_on_the_known(self._segment.pixels)


def _orientations(part: Part, model: ObjectModel, heading: float) -> Iterator[tuple[Array, Array]]:
    """Each resting rotation, with the yaws that look different."""
    is_any_size = part.smallest != part.largest and len({*zip(part.smallest, part.largest, strict=True)}) == 1
    resting = [pose.rotation for pose in model.resting_poses]
    if model.is_exact and not part.model and model.round_axes == 0 and model.ends_alike and is_any_size:
        resting = [np.eye(3)]
    if part.fixed_up:
        resting = [turn_between(np.array(part.fixed_up), _UP)]
    for rotation in resting if model.is_exact else [np.eye(3)]:
        solid = Solid(model, transform(rotation=rotation))
        level = np.flatnonzero(np.abs(rotation[2]) < 0.5)
        is_square = not model.round_axes and len({(part.smallest[k], part.largest[k]) for k in level}) == 1
        count = 1 if solid.is_round else _YAWS // (4 if is_square else 2) if model.is_symmetric else _YAWS
        yield rotation, heading + np.arange(count) * math.tau / _YAWS


def _shown_centres(
    model: ObjectModel, rotations: Array, sizes: Array, towards: Array, is_measured: bool
) -> Array:
    """For each rotation, from the model's centre to the mean of the points that a camera sees of it."""
    if is_measured or (model.interior and model.is_symmetric):
        return np.zeros((len(rotations), 3))
    points, normals = (values[::6] for values in model.surface)
    weights = np.maximum((towards @ rotations) @ normals.T, 0)
    own = weights @ points / weights.sum(axis=1, keepdims=True) * sizes / model.size
    return np.asarray(np.einsum("nij,nj->ni", rotations, own))


def _distinct(states: Array, count: int) -> list[int]:
    """The first that differ in rotation or place, and the first that is another way up."""
    kept: list[int] = []
    rotations, apart = states[:, s.ROTATION :], states[0, s.SIZE : s.ROUND].min() / 2
    for index in range(len(states)):
        alike = (rotations[kept] @ rotations[index] - 1) / 2 > _ALIKE
        alike &= (
            np.abs(states[kept, : s.ROTATION] - states[index, : s.ROTATION]).max(axis=1, initial=0) < apart
        )
        if not alike.any():
            kept.append(index)
        if len(kept) == count:
            break
    turned = np.flatnonzero(np.abs(rotations[:, -1] - rotations[0, -1]) > 0.7)
    return kept if not len(turned) or turned[0] in kept else [*kept, int(turned[0])]
