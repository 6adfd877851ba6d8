"""One object as the belief follows it, and how detections get their names."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.recognition import Detection
from caprig.robot.geometry.transforms import Array, Vec3, rotation_z, transform, wrap
from caprig.robot.objects.assembly import Assembly, Linkage
from caprig.robot.objects.parts import Part
from caprig.robot.objects.slots import Slot
from caprig.robot.objects.solid import Solid

Status = Literal["seen", "remembered", "unseen", "lost"]
"""At the last look: in view; behind other objects, where it was last seen; hidden otherwise; or gone."""
_FAR_BY_ITSELF = 0.015


@dataclass(eq=False)
class Track:
    name: str
    color: str
    solid: Solid
    part: Part
    """Its catalogue entry or, if it has none, one that was made for its shape."""
    tone: Vec3 | None = None
    """See `Hypothesis`."""
    rivals: tuple[Part, ...] = ()
    """The other entries that it may be."""
    error: float = 0.0
    """How far off its last fit may be, apart from the camera's calibration."""
    quality: float = 0.0
    """The gain for each visible pixel that it has shown."""
    status: Status = "seen"
    disturbed: bool = False
    """It may have moved since it was last seen."""
    touched: bool = False
    """The program has moved the hand against it, or near enough to, and has not travelled on since."""
    set_down_gently: bool = False
    """It has not been seen since, but should be just where it was let go."""
    settled: bool = True
    """The last look found it where it was expected."""
    knows_up: bool = True
    is_coarse: bool = False
    """It showed in too few pixels to be sure on which of its unlike faces it rests."""
    has_underlay: bool = False
    was_struck: bool = False
    """For both, see `ObjectState`."""
    in_view_when_measured: float = 1.0
    """The share of it that the camera saw then. A better view is a reason to measure it again."""
    out_of_view: bool = False
    """At the last look a wrist camera's picture held only a part of it, or none."""
    stowed: bool = False
    """It was seen in a drawer or a cupboard, and the hand has not taken it since."""
    emptied: list["Track"] | None = None
    """What has been tipped out of it, until the pour is checked."""
    room: Solid | None = None
    """While it is disturbed: where it, and whatever is in it, may turn up."""
    linkage: Linkage | None = None
    whole: "Track | None" = field(default=None, repr=False)
    """Of a link: the track of the whole object, which the belief does not list."""
    links: list["Track"] = field(default_factory=list)
    """Of such a whole."""
    tried_grasps: list[Array] = field(default_factory=list)
    """The tool's poses since it was set down: all on an irregular shape, else those that met something."""
    slipped_axes: list[Array] = field(default_factory=list)
    """Of pinches that lost it. Others that close along the same line would too."""

    @property
    def kind(self) -> str:
        return self.part.kind

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.part.slots

    @property
    def is_catalogued(self) -> bool:
        return bool(self.part.colors)

    @property
    def size_is_exact(self) -> bool:
        return self.is_catalogued and self.part.smallest == self.part.largest

    @property
    def is_approximate(self) -> bool:
        """Its model is a scan, or a simple shape for something printed or rounded, or may lie another way."""
        model = self.solid.model
        is_plain = self.tone is not None and (not model.round_axes or self.solid.is_container)
        return self.is_coarse or not (model.is_exact and (self.is_catalogued or is_plain))

    @property
    def hypothesis(self) -> Hypothesis:
        return Hypothesis(self.part, self.solid, self.tone)

    @property
    def whereabouts(self) -> Solid:
        return self.room if self.room and self.disturbed else self.solid

    @property
    def has_joints(self) -> bool:
        return isinstance(self.solid.model, Assembly)

    @property
    def is_anchored(self) -> bool:
        """An object with joints whose first link never moves."""
        return self.has_joints and self.part.fixed_up is not None

    @property
    def is_watchable(self) -> bool:
        return self.is_steady and self.in_view_when_measured > 0

    @property
    def is_presumed(self) -> bool:
        """The camera is turned away, and nothing suggests that it has moved."""
        return self.out_of_view and self.status == "unseen" and self.is_watchable

    @property
    def is_steady(self) -> bool:
        return self.settled and not self.disturbed

    @property
    def doubt(self) -> str | None:
        if self.status == "lost":
            return "is no longer where it was, and is not in view elsewhere"
        if self.status == "unseen" or self.disturbed:
            return "is out of the camera's view" if self.out_of_view else "is hidden from the camera"
        return None if self.settled else "may still be moving"

    def disturb(self) -> None:
        self.disturbed, self.set_down_gently = True, False
        self.linkage = self.linkage and replace(self.linkage, span=None)

    def doubt_place_and_size(self) -> None:
        self.disturb()
        self.in_view_when_measured = 0.0


def note_fall(track: Track, before: Solid, others: Iterable[Track]) -> None:
    """If it has come far by itself, it may have struck whatever stands on its way."""
    if math.dist(before.position, track.solid.position) < _FAR_BY_ITSELF:
        return
    way = np.linspace(before.position[:2], track.solid.position[:2], 20)
    for other in (other for other in others if other is not track and not other.part.fixed_up):
        apart = np.hypot(*(way - other.solid.position[:2]).T).min()
        other.was_struck |= bool(apart < before.radius + other.solid.radius)


def new_tracks(detections: list[Detection], taken: Collection[str]) -> list[Track]:
    """Objects that share a name are numbered from left to right, and upwards within a tower."""
    tracks = [_track(seen) for seen in sorted(detections, key=lambda d: _left_to_right(d, detections))]
    counts, used = Counter(track.name for track in tracks), set(taken)
    for track in tracks:
        if counts[track.name] > 1 or {track.name, f"{track.name} 1"} & used:
            names = (f"{track.name} {n}" for n in range(1 + (track.name in used), len(used) + 3))
            track.name = next(name for name in names if name not in used)
        used.add(track.name)
    return tracks


def _left_to_right(seen: Detection, detections: list[Detection]) -> tuple[float, float]:
    position = seen.solid.position
    tower = (d.solid for d in detections if math.dist(d.solid.position[:2], position[:2]) < 0.007)
    return -float(min(tower, key=lambda solid: solid.bottom).position[1]), float(position[2])


def _track(seen: Detection) -> Track:
    part, hypothesis = seen.part, seen.hypothesis
    name = part.name if part.colors else f"{seen.color} {part.kind}"
    track = Track(name, seen.color, least_turned(seen.solid), part, hypothesis.tone, seen.rivals)
    return replace(track, knows_up=seen.knows_up)


def symmetry(solid: Solid) -> float:
    """The least turn about the vertical after which it looks the same; 0 if it is round."""
    if solid.is_round:
        return 0.0
    if not solid.model.is_symmetric:
        return 2 * math.pi
    level = [extent for extent, rise in zip(solid.size, solid.rotation[2], strict=True) if abs(rise) < 0.5]
    is_square = not solid.model.round_axes and len(level) == 2 and abs(level[0] - level[1]) < 0.003
    return math.pi / 2 if is_square else math.pi


def least_turned(solid: Solid, towards: float = 0.0) -> Solid:
    """Of the yaws that look alike, the one nearest to `towards`."""
    period = symmetry(solid)
    if abs(solid.rotation[2]).max() < 0.99:
        return solid
    yaw = towards + (wrap(solid.yaw - towards, period) if period else 0.0)
    return solid.at(transform(solid.position, rotation_z(yaw - solid.yaw) @ solid.rotation))
