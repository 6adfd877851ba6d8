"""A sparse sample of each frame against the belief: what stands stays put, what is held follows the hand."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from caprig.monitors.perception.fitting.scoring import OFF, could_show
from caprig.monitors.temporal.probes import Probes, Tally, probes_of, without_gaps
from caprig.monitors.temporal.signals import Monitor, Reading
from caprig.monitors.tracking.belief import Belief
from caprig.monitors.tracking.track import Track
from caprig.monitors.tracking.views import View
from caprig.robot.geometry.camera import Frame, Intrinsics, Pixels
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.objects.solid import Solid

_GRID_COLUMNS = 46
_SEEN_ERROR, _PREDICTED_ERROR = 0.003, 0.006
"""How far off an object may be that was measured where it is, and one that the hand has moved."""
_ARM_MARGIN, _OBJECT_MARGIN, _HAND_MARGIN = 0.025, 0.012, 0.015
RAISED = 0.012
"""Anything lower may be the table."""
_STRAY_REACH = 0.18
"""Unexplained points this near an object of their colour are taken to be that object."""
_FRINGE = 0.035
_STRAY_PROBES = 2
"""The ragged edge of depth may take this many."""
_PRIOR = 6
"""Counted as confirming points, so that one or two pixels of a hidden object raise no alarm."""


def grid_pixels(intrinsics: Intrinsics) -> Pixels:
    stride = max(1, round(intrinsics.width / _GRID_COLUMNS))
    rows, columns = (
        np.arange(stride // 2, extent, stride) for extent in (intrinsics.height, intrinsics.width)
    )
    return (rows[:, None] * intrinsics.width + columns).ravel()


class SceneWatch:
    """Holds from one change of the belief to the next. `look` is the frame of the last look."""

    def __init__(self, cell: Cell, belief: Belief, view: View, look: Frame) -> None:
        self._workspace, self._belief, self._view, self._look = cell.workspace, belief, view, look
        self._grid = grid_pixels(look.intrinsics)
        depths = look.depth.take(self._grid)
        self._nearer_than = np.where(depths > 0, depths - _OBJECT_MARGIN / 2 - self._noise(depths), np.inf)
        self._carried, self._held = belief.carried, belief.held
        self._loose = [track for track in belief.tracks.values() if track not in self._carried]
        self._standing, self._in_hand = self._tally(self._standing_probes()), self._tally({})
        self._posed: dict[Track, Solid] = {}

    def pixels(self, state: State, blank: Frame) -> Pixels:
        """What the next `read` needs of the frame that `blank` stands for. The arm was in that state then."""
        if held := self._held:
            T_base_tool = self._belief.body.kinematics.tool_pose(state.positions)
            self._posed = {
                track: solid.at(T_base_tool @ solid.T_base_solid) for track, solid in self._carried.items()
            }
            in_hand = held.hypothesis.at(self._posed[held])
            self._in_hand = self._tally(
                {held: probes_of(in_hand, blank, _allowance(held, _PREDICTED_ERROR) + self._view.error)}
            )
        return np.concatenate([self._grid, self._standing.pixels, self._in_hand.pixels])

    def read(self, frame: Frame, state: State, before: Iterable[State]) -> Iterator[Reading]:
        """`before` is the arm a moment earlier, which is what a frame older than its stamp would show."""

        def is_robot(points: Array) -> Mask:
            return self._belief.body.covers(points, state, _HAND_MARGIN)

        standing = self._standing.count(frame, is_robot)
        in_hand = self._in_hand.count(frame, is_robot) if self._held else {}
        in_place = {track for track, counts in (standing | in_hand).items() if _is_in_place(track, *counts)}
        strays, strangers = self._attribute(frame, self._unexplained(frame, state), in_place)
        for earlier in before if len(strangers) else ():
            strangers = strangers[~self._belief.body.covers(strangers, earlier, _ARM_MARGIN)]
        if len(strangers):
            where = "({:.2f}, {:.2f}, {:.2f})".format(*np.median(strangers, axis=0))
            yield Reading(
                "intruder", len(strangers), f"{len(strangers)} points round {where} belong to nothing known"
            )
        for track, (found, through) in standing.items():
            yield from _doubt("scene", track, "has moved", found, through + 2 * strays[track])
        for track, (found, through) in in_hand.items():
            yield from _doubt("payload", track, "does not follow the hand", found, through)

    def _standing_probes(self) -> dict[Track, Probes]:
        steady, look = [track for track in self._belief.standing if track.is_watchable], self._look
        set_down = [track for track in self._belief.standing if track.set_down_gently]
        errors = dict.fromkeys(steady, _SEEN_ERROR) | dict.fromkeys(set_down, _PREDICTED_ERROR)
        probes = {
            t: probes_of(t.hypothesis, look, _allowance(t, error) + self._view.error)
            for t, error in errors.items()
        }
        still = () if self._view.camera.on_wrist else steady
        furniture = (t for t in still if t.part.is_furniture and not (t.linkage and t.linkage.link.joint))
        return probes | {
            t: without_gaps(probes[t], look, self._view.noise_at_1m, self._view.table) for t in furniture
        }

    def _arrivals(self, frame: Frame) -> Pixels:
        """Pixels that have come nearer since the last look."""
        depths = frame.depth.take(self._grid)
        return self._grid[(depths > 0) & (depths < self._nearer_than)]

    def _slack(self, points: Array) -> Array:
        """How much further from a known object than usual each point may be, and yet show it."""
        return self._view.error + self._noise(np.linalg.norm(points - self._look.pose[:3, 3], axis=1))

    def _noise(self, depths: Array) -> Array:
        """The most that the camera is off at these distances."""
        return OFF * self._view.noise_at_1m * depths**2

    def _tally(self, probes: dict[Track, Probes]) -> Tally:
        return Tally(probes, self._view.noise_at_1m, self._view.table)

    def _may_have_strayed(self, track: Track, points: Array) -> Mask:
        """To each of these points, however far off."""
        return np.full(len(points), track.disturbed or track.status == "lost" or not track.settled)

    def _unexplained(self, frame: Frame, state: State) -> Pixels:
        """The arrivals that show neither the arm nor a known object."""
        pixels = self._arrivals(frame)
        points = frame.points_at(pixels)
        slack = self._slack(points)
        new = (points[:, 2] > RAISED + slack) & ~self._belief.body.covers(
            points, state, _ARM_MARGIN + slack.max(initial=0) / 2
        )
        if new.any():
            new[new] = self._workspace.room(points[new]) > 0
        solids = [(solid, _ARM_MARGIN) for solid in self._posed.values()]
        for solid, margin in solids + [(track.whereabouts, _OBJECT_MARGIN) for track in self._loose]:
            if not new.any():
                break
            reach = solid.radius + margin + slack.max()
            if np.abs(points[new, :2] - solid.position[:2]).max(axis=1).min() < reach:
                new[new] = solid.distance(points[new]) > margin + slack[new]
        return pixels[new]

    def _attribute(self, frame: Frame, pixels: Pixels, in_place: set[Track]) -> tuple[Counter[Track], Array]:
        """How many of them each object is likely to own, and the points of the rest."""
        if not len(pixels):
            return Counter(), np.empty((0, 3))
        points, colors = frame.points_at(pixels), frame.color.reshape(-1, 3)[pixels]
        solids = {track: track.solid for track in self._loose} | self._posed
        claims = [np.full(len(points), _STRAY_REACH)]
        for track, solid in solids.items():
            distances = solid.distance(points)
            if track in in_place:
                # Print has so many colours that it would claim a person's hand.
                distances[distances > _FRINGE] = np.inf
            else:
                reach = np.where(self._may_have_strayed(track, points), _STRAY_REACH / 2, np.inf)
                distances = np.minimum(distances, reach)
            claims.append(np.where(could_show(colors, track.hypothesis.surface), distances, np.inf))
        owners, tracks = np.argmin(claims, axis=0), list(solids)
        # Depth spreads beyond an object, over pixels that have the background's colour.
        if owners.any() and not owners.all():
            apart = np.linalg.norm(points[owners == 0, None] - points[owners > 0], axis=2)
            nearest = owners[owners > 0][apart.argmin(axis=1)]
            owners[owners == 0] = np.where(apart.min(axis=1) < _FRINGE, nearest, 0)
        return Counter(tracks[owner - 1] for owner in owners if owner), points[owners == 0]


def _is_in_place(track: Track, found: int, through: int) -> bool:
    """One view's model may lack a side, which shows once the hand has moved it."""
    is_whole = track.is_watchable or not track.is_approximate
    return is_whole and found >= _PRIOR and through <= max(_STRAY_PROBES, found / 10)


def _allowance(track: Track, error: float) -> float:
    """What one view gave is wrong on the side that was not seen."""
    return max(error, track.error / 2) + (error if track.is_approximate else 0.0)


def _doubt(monitor: Monitor, track: Track, what: str, found: int, against: int) -> Iterator[Reading]:
    if against > _STRAY_PROBES:
        evidence = f"the {track.name} {what} ({found} points show it where it should be, {against} do not)"
        yield Reading(monitor, (against - _STRAY_PROBES) / (found + against + _PRIOR), evidence, track.name)
