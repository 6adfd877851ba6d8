"""A frame, and what is taken to show in each of its pixels: the table, the robot, or a posed model."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.background import TableLook, table_cost, table_look
from caprig.monitors.perception.fitting.hypothesis import Hypothesis, Sighting
from caprig.monitors.perception.noise import MODEL_ERROR, depth_noise
from caprig.monitors.perception.regions import grown, without_specks
from caprig.robot.geometry.camera import Frame, Pixels, pixel_rays
from caprig.robot.geometry.mesh import Colors
from caprig.robot.geometry.transforms import Array, Mask, apply, invert
from caprig.robot.kernels import kernel
from caprig.robot.objects.assembly import pieces_of
from caprig.robot.objects.primitives import Box, Cylinder
from caprig.robot.objects.solid import Solid

_FOREIGN = -1
_ROUND_THE_ROBOT = 0.015
"""A model must be this much nearer than the robot to show in front of it."""
_EDGE, _EDGE_WEIGHT = 0.025, 0.4
"""Near a step of this size depth is smeared, and counts for less."""
_SMEAR = 0.006
"""How far depth spreads beyond an edge, as an angle."""
_MOST_RUNNING_ON = 0.45
_ON_FURNITURE, _SCRAP = 0.008, 80
_FAR = 100.0
Window = tuple[slice, slice]


class Explanation:
    """`foreign` pixels show the robot, or lie outside the space that is searched."""

    def __init__(self, frame: Frame, foreign: Mask) -> None:
        self.frame, T_base_camera = frame, frame.pose
        self.eye: Array = T_base_camera[:3, 3]
        self.noise_at_1m = depth_noise(frame)
        self.smear = max(round(_SMEAR * frame.intrinsics.fx), 1)
        """In pixels."""
        self.table = table_look(frame, foreign)
        window, depth = np.ones((2 * self.smear + 1,) * 2, np.uint8), np.ascontiguousarray(frame.depth)
        furthest = np.asarray(cv2.dilate(depth, window), np.float32)
        nearest = np.asarray(cv2.erode(np.where(depth > 0, depth, np.float32(_FAR)), window), np.float32)
        rise = pixel_rays(frame.intrinsics) @ T_base_camera[2, :3].astype(np.float32)
        color, height = np.ascontiguousarray(frame.color), float(self.eye[2])
        self._bare = _bare_table(
            color, depth, furthest, nearest, foreign, rise, height, self.noise_at_1m, self.table
        )
        self._bare_owners = np.where(foreign, np.int32(_FOREIGN), np.int32(0))
        optics = frame.intrinsics.optics
        self.image = s.Image(self._bare.copy(), self._bare_owners.copy(), invert(T_base_camera), optics)
        self._shown: dict[Hypothesis, tuple[int, Window]] = {}
        self._count = 0

    @property
    def hypotheses(self) -> list[Hypothesis]:
        return list(self._shown)

    @property
    def solids(self) -> list[Solid]:
        """With one for each link of an object with joints."""
        return [piece for hypothesis in self._shown for piece in pieces_of(hypothesis.solid)]

    def obstacles_near(self, solid: Solid) -> Array:
        """The boxes and cylinders that a model there must keep out of, as `climb` takes them."""
        states: list[Array] = [np.empty((0, s.STATE))]
        for other in self._shown:
            body, reach = other.solid, max(solid.size) + max(other.solid.size)
            if isinstance(body.model, Box | Cylinder) and math.dist(body.position, solid.position) < reach:
                states.append(state := other.state[None].copy())
                state[0, s.ROUND] = bool(body.model.round_axes)
        return np.vstack(states)

    def sight(self, hypothesis: Hypothesis) -> Sighting:
        """Against all the others."""
        with self.without(hypothesis):
            return Sighting(*s.compare(self.image, hypothesis.surface, hypothesis.state, 1, 0.0, 0).tolist())

    def add(self, hypothesis: Hypothesis) -> None:
        top, left, nearness, _ = s.draw(self.image, hypothesis.surface, hypothesis.state, 1)
        self._count += 1
        self._shown[hypothesis] = (
            self._count,
            np.s_[top : top + len(nearness), left : left + nearness.shape[1]],
        )
        self._paint(hypothesis)

    def remove(self, hypothesis: Hypothesis) -> None:
        if hypothesis not in self._shown:
            return
        rows, columns = window = self._shown.pop(hypothesis)[1]
        self.image.pixels[window], self.image.owners[window] = self._bare[window], self._bare_owners[window]
        for other, (_, (their_rows, their_columns)) in self._shown.items():
            if _overlap(rows, their_rows) and _overlap(columns, their_columns):
                self._paint(other)

    @contextmanager
    def without(self, hypothesis: Hypothesis) -> Iterator[None]:
        entry = self._shown.get(hypothesis)
        self.remove(hypothesis)
        try:
            yield
        finally:
            if entry:
                self._shown[hypothesis] = entry
                self._paint(hypothesis)

    def mask_of(self, hypothesis: Hypothesis) -> Mask:
        """Where it shows, of those that were added."""
        pixels = self.image.pixels
        is_covered = (self._in_front(pixels)) & (pixels[..., s.TONE_COST] > 0.5)
        return np.asarray((self.image.owners == self._shown[hypothesis][0]) & ~is_covered)

    def mask(self, pixels: Pixels) -> Mask:
        mask = np.zeros(self.frame.depth.shape, bool)
        mask.put(pixels, True)
        return mask

    def outline_of(self, hypothesis: Hypothesis) -> Mask:
        """The pixels that it would cover if it were alone."""
        top, left, nearness, _ = s.draw(self.image, hypothesis.surface, hypothesis.state, 1)
        mask = np.zeros(self.frame.depth.shape, bool)
        mask[top : top + len(nearness), left : left + nearness.shape[1]] = nearness > 0
        return mask

    def covered_share(self, hypothesis: Hypothesis) -> float:
        """The share of its outline in which another model shows."""
        owners, own = self.image.owners[self.outline_of(hypothesis)], self._shown.get(hypothesis, (0,))[0]
        return float(np.count_nonzero((owners > 0) & (owners != own)) / max(len(owners), 1))

    def borders_on_the_known(self, pixels: Pixels) -> bool:
        """Whether a model, the robot or the picture's edge may hide a part of what these pixels show."""
        around = grown(self.mask(pixels), self.smear + 2)
        return bool(self.image.owners[around].any() or around[0].any())

    def is_of_furniture(self, pixels: Pixels) -> bool:
        """Whether they show a rail or an edge that its coarse model lacks, and no object that lies on it."""
        furniture = [one for one in self._shown if one.part.is_furniture]
        some = pixels[:: len(pixels) // _SCRAP + 1]
        if not furniture or not len(points := self.points_at(some)):
            return False
        colors = self.frame.color.reshape(-1, 3)[some]
        return any(
            (one.solid.distance(points) < _ON_FURNITURE).mean() > 0.8
            and (len(pixels) < _SCRAP or s.could_show(colors, one.surface).mean() > 0.5)
            for one in furniture
        )

    def runs_on(self, hypothesis: Hypothesis, unexplained: Mask) -> bool:
        """Whether much of its edge borders on unexplained pixels at its own depth."""
        own = self.image.owners == self._shown[hypothesis][0]
        ring = np.flatnonzero(grown(own, self.smear + 2) & ~grown(own, self.smear + 1))
        points = self.points_at(ring[unexplained.take(ring)])
        if len(points) < _MOST_RUNNING_ON * len(ring):
            return False
        reach = (self.smear + 4) * self.pitch_at(hypothesis.solid.position)
        is_close = (hypothesis.solid.distance(points) < reach) & (
            points[:, 2] > hypothesis.solid.bottom + reach / 2
        )
        return bool(np.count_nonzero(is_close) > _MOST_RUNNING_ON * len(ring))

    @contextmanager
    def only(self, mask: Mask) -> Iterator[None]:
        """Meanwhile nothing is gained outside the mask, and all within it counts as of an unknown colour."""
        costs, tones = self.image.pixels[..., s.COST], self.image.pixels[..., s.TONE_COST]
        before = costs.copy()
        costs[:] = np.where(mask, costs - tones + 1, 0)
        try:
            yield
        finally:
            costs[:] = before

    def unexplained(self) -> Mask:
        """Pixels of another colour than their explanation, or nearer, beyond the blur at its edges."""
        pixels, owners = self.image.pixels, self.image.owners
        edges = np.zeros(owners.shape, bool)
        edges[1:] = owners[1:] != owners[:-1]
        edges[:, 1:] |= owners[:, 1:] != owners[:, :-1]
        steps = cv2.morphologyEx(pixels[..., s.EXPECTED], cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        edges |= (steps > _EDGE / 2) & (owners > 0)
        nearer = self._in_front(pixels) & ~grown(edges, self.smear + 1)
        is_behind = pixels[..., s.DEPTH] > pixels[..., s.EXPECTED] + s.OFF * pixels[..., s.SIGMA]
        discolored = (pixels[..., s.TONE_COST] > 0.6) & ~is_behind
        # Print is never quite in line with its model, so there depth must tell.
        for hypothesis, (owner, window) in self._shown.items():
            if len(hypothesis.surface.colors) > 1 or not hypothesis.solid.model.is_exact:
                own = (owners[window] == owner) & ~self._in_front(pixels[window])
                discolored[window] &= ~own | (pixels[window][..., s.TONE_COST] > 0.97)
        return np.asarray(without_specks(nearer | discolored) & (owners != _FOREIGN))

    def points_at(self, pixels: Pixels) -> Array:
        """(n, 3) for those that have a reading."""
        return self.frame.points_at(pixels[self.frame.depth.take(pixels) > 0])

    def lift(self, pixels: Pixels) -> Array:
        """For those that have a reading, by how many deviations they are nearer than their explanation."""
        own = self.image.pixels.reshape(-1, s.CHANNELS)[pixels[self.frame.depth.take(pixels) > 0]]
        return np.asarray((own[:, s.EXPECTED] - own[:, s.DEPTH]) / own[:, s.SIGMA])

    def points_behind(self, pixels: Pixels) -> Array:
        """Where the explanation has these pixels."""
        depths = np.minimum(self.image.pixels[..., s.EXPECTED].take(pixels), 3.0)
        return apply(
            self.frame.pose, pixel_rays(self.frame.intrinsics).reshape(-1, 3)[pixels] * depths[:, None]
        )

    def sigma_at(self, point: Array) -> float:
        """The deviation of a depth there."""
        return math.hypot(self.noise_at_1m * math.dist(point, self.eye) ** 2, MODEL_ERROR)

    def pitch_at(self, point: Array) -> float:
        """The width of a pixel there."""
        return math.dist(point, self.eye) / self.frame.intrinsics.fx

    def _paint(self, hypothesis: Hypothesis) -> None:
        s.compare(self.image, hypothesis.surface, hypothesis.state, 1, 0.0, self._shown[hypothesis][0])

    @staticmethod
    def _in_front(pixels: s.Floats) -> Mask:
        depth = pixels[..., s.DEPTH]
        return np.asarray(
            (depth > 0) & (depth < pixels[..., s.EXPECTED] - (s.OFF + 1) * pixels[..., s.SIGMA])
        )


def _overlap(first: slice, second: slice) -> bool:
    return bool(first.start < second.stop and second.start < first.stop)


@kernel
def _bare_table(
    color: Colors,
    depth: s.Floats,
    furthest: s.Floats,
    nearest: s.Floats,
    foreign: Mask,
    rise: s.Floats,
    height: float,
    noise: float,
    look: TableLook,
) -> s.Floats:
    pixels = np.zeros((*depth.shape, s.CHANNELS), np.float32)
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            r, g, b, seen = float(color[y, x, 0]), float(color[y, x, 1]), float(color[y, x, 2]), depth[y, x]
            table = min(-height / rise[y, x], _FAR) if rise[y, x] < 0 else _FAR
            sigma = math.sqrt((noise * seen * seen) ** 2 + MODEL_ERROR**2)
            weight = _EDGE_WEIGHT if furthest[y, x] - nearest[y, x] > _EDGE + 2 * sigma else 1.0
            pixels[y, x, 0], pixels[y, x, 1], pixels[y, x, 2] = r, g, b
            pixels[y, x, s.DEPTH], pixels[y, x, s.SIGMA], pixels[y, x, s.WEIGHT] = seen, sigma, weight
            if foreign[y, x]:
                pixels[y, x, s.EXPECTED] = nearest[y, x] - _ROUND_THE_ROBOT if nearest[y, x] < _FAR else 0.0
                continue
            cost = table_cost(r, g, b, look)
            pixels[y, x, s.EXPECTED], pixels[y, x, s.TONE_COST] = table, cost
            pixels[y, x, s.COST] = cost + (weight * s.depth_cost((seen - table) / sigma) if seen > 0 else 0.0)
    return pixels
