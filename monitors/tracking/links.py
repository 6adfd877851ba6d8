"""Objects with joints. A frame is fitted with the whole, and the belief lists a track for each link."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.joints import JointReading, read_joint
from caprig.monitors.perception.framing import Framing
from caprig.monitors.perception.resting import bears, is_stowed_in
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, Vec2, apply, invert
from caprig.robot.objects.assembly import Linkage, links_of, swept
from caprig.robot.objects.joints import Joint
from caprig.robot.objects.parts import PART

_STILL, _TOLD_WITHIN = 0.005, 0.025
"""At a link's farthest point."""
_SLIP = 0.0015
"""How far a link may lag behind the fingers that have it."""
_FINGERS = np.array([(0, 0.02, 0), (0, -0.02, 0)])


def wholes_of(tracks: Iterable[Track]) -> list[Track]:
    """With one track in place of the links of each object, brought up to date with its first link."""
    wholes = list(dict.fromkeys(track.whole or track for track in tracks))
    for whole in (whole for whole in wholes if whole.links):
        root = whole.links[0]
        whole.solid, whole.disturbed = linkage_of(root).whole_of(root.solid), root.disturbed
    return wholes


def spread(whole: Track) -> None:
    """Bring its links' tracks up to date with it. The first time, they are made."""
    for linkage, solid in links_of(whole.name, whole.solid):
        if linkage.index == len(whole.links):
            kind, size = PART if linkage.is_part else whole.kind, solid.size
            part = replace(whole.part, kind=kind, smallest=size, largest=size, model=solid.model)
            part = replace(part, slots=linkage.link.slots)
            whole.links.append(Track(linkage.name, whole.color, solid, part, whole.tone, whole=whole))
        link = whole.links[linkage.index]
        link.solid, link.linkage = solid, replace(linkage, span=link.linkage.span if link.linkage else None)


def share_status(whole: Track) -> None:
    """After a look. The first link is known as well as the whole is, and no other better."""
    spread(whole)
    root = whole.links[0]
    root.status, root.disturbed, root.settled = whole.status, whole.disturbed, whole.settled
    root.out_of_view = whole.out_of_view
    for link in whole.links:
        link.error, link.rivals = whole.error, whole.rivals
        if whole.doubt and link is not root:
            link.status = whole.status


def linkage_of(track: Track) -> Linkage:
    assert track.linkage
    return track.linkage


def joint_of(track: Track) -> Joint:
    return linkage_of(track).joint


def moved_with(link: Track, tracks: Iterable[Track]) -> list[Track]:
    """The link, those that hang on it, and the loose things that lie on or in any of them."""
    assert link.whole
    moved = [link.whole.links[index] for index in linkage_of(link).assembly.moved_by(linkage_of(link).index)]
    loose = [track for track in tracks if not track.linkage and track.status != "lost"]
    for carrier in moved:
        carried = (t for t in loose if is_stowed_in(t.solid, carrier.solid) or bears(carrier.solid, t.solid))
        moved += [track for track in carried if track not in moved]
    return moved


def set_joint(link: Track, value: float, span: Vec2 | None, moved: Sequence[Track]) -> None:
    """`moved` is all that goes with the link."""
    linkage, whole, T_base_link = linkage_of(link), link.whole, link.solid.T_base_solid
    assert whole
    T = T_base_link @ joint_of(link).motion(value - linkage.value) @ invert(T_base_link)
    for rider in (track for track in moved if not track.linkage):
        rider.solid = rider.solid.at(T @ rider.solid.T_base_solid)
    whole.solid = replace(linkage.whole_of(link.solid), model=linkage.assembly.posed({linkage.index: value}))
    link.linkage = replace(linkage, span=span)
    spread(whole)


def see_joints(
    explanation: Explanation,
    whole: Track,
    shown: dict[Track, Hypothesis],
    framing: Framing | None,
    fills_in: bool = False,
) -> None:
    """Measure each joint, and move with it whatever rides on its link."""
    spread(whole)
    for link in (link for link in whole.links[1:] if link.doubt or not fills_in):
        moved = moved_with(link, (track for track in shown if not track.links))
        changed = [whole, *(track for track in moved if not track.linkage)]
        for track in changed:
            explanation.remove(shown[track])
        is_cut = bool(framing and not framing.holds(link.solid))
        link.out_of_view = link.out_of_view if fills_in else is_cut
        reading = None if is_cut else read_joint(explanation, whole.hypothesis, linkage_of(link).index)
        _take_in(link, reading, moved)
        for track in changed:
            shown[track] = track.hypothesis
            explanation.add(shown[track])


def _take_in(link: Track, reading: JointReading | None, moved: list[Track]) -> None:
    """What is known already narrows a reading that agrees with it."""
    joint, linkage = joint_of(link), linkage_of(link)
    if reading is None or np.ptp(reading.span) * joint.lever > _TOLD_WITHIN:
        agrees = reading is None or (linkage.span and _overlap(linkage.span, reading.span))
        is_known = agrees and linkage.span and not (link.disturbed or link.out_of_view)
        link.status = "remembered" if is_known else "unseen"
        if reading and not agrees:
            set_joint(link, reading.value, reading.span, moved)
            link.disturbed = True
        return
    span = linkage.span and _overlap(linkage.span, reading.span)
    value = float(np.clip(reading.value, *span)) if span else reading.value
    is_still = abs(value - linkage.value) * joint.lever < _STILL
    link.settled = link.disturbed or not linkage.span or bool(span) or is_still
    link.status, link.disturbed, link.room = "seen", False, None
    set_joint(link, value, span or reading.span, moved)


def _overlap(first: Vec2, second: Vec2) -> Vec2 | None:
    low, high = max(first[0], second[0]), min(first[1], second[1])
    return (low, high) if low <= high else None


def note_stowed(tracks: Sequence[Track]) -> None:
    """Only the hand can take out what was seen to be in a drawer or a cupboard, so that stays known."""
    holders = [track for track in tracks if track.whole and track.solid.is_container]
    for track in (track for track in tracks if holders and not track.linkage):
        holder = next((one for one in holders[::-1] if is_stowed_in(track.solid, one.solid)), None)
        if track.status == "seen":
            track.stowed = holder is not None
        elif holder and holder.whole and track.stowed and track.status != "lost" and not holder.doubt:
            links = holder.whole.links[1:]
            is_shut = all(joint_of(link).share_of(linkage_of(link).value) < 0.5 for link in links)
            if is_shut or not track.out_of_view:
                track.status, track.disturbed, track.settled = "remembered", False, True


class Coupling:
    """The hand has a link, which then goes with it as far as its joint allows.

    One that it only pushes, towards the side `pushing`, may go further, and is met `error` off.
    """

    def __init__(
        self,
        link: Track,
        T_base_tool: Array,
        tracks: Iterable[Track],
        pushing: float = 0.0,
        error: float = 0.0,
    ) -> None:
        self.link, self.pushing, self._error = link, pushing, error
        self._joint, self._start = joint_of(link), linkage_of(link)
        self._T_link_base, self._moved = invert(link.solid.T_base_solid), moved_with(link, tracks)
        self._fingers = self._fingers_at(T_base_tool)
        link.room = swept(link.solid, self._joint, self._start.value)

    def felt(self, T_base_tool: Array) -> float:
        """The joint's value if the link has kept up with the hand, whatever its limits."""
        return self._start.value + self._joint.change_between(self._fingers, self._fingers_at(T_base_tool))

    def follow(self, T_base_tool: Array) -> None:
        joint, start, value = self._joint, self._start.value, self.felt(T_base_tool)
        if self.pushing:
            value = start + self.pushing * max(self.pushing * (value - start), 0.0)
            span = (value - self._error, np.inf) if self.pushing > 0 else (-np.inf, value + self._error)
        else:
            low, high = self._start.span or joint.limits
            span = low + value - start - _SLIP / joint.lever, high + value - start + _SLIP / joint.lever
        for track in self._moved:
            track.disturb()
        self.link.touched = True
        set_joint(self.link, joint.clip(value), (joint.clip(span[0]), joint.clip(span[1])), self._moved)

    def _fingers_at(self, T_base_tool: Array) -> Array:
        return apply(self._T_link_base @ T_base_tool, _FINGERS)
