"""Following drawers, and what lies in them, in view and out of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from caprig.monitors.perception.cloud import Cloud
from caprig.monitors.perception.colors import could_be
from caprig.monitors.perception.drawers import find_drawers, measured
from caprig.monitors.perception.framing import Framing
from caprig.monitors.tracking.association import CAPTURE
from caprig.monitors.tracking.track import Track, new_tracks
from caprig.monitors.tracking.tracker import update_tracks
from caprig.monitors.tracking.visibility import ON_SURFACE, sight
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.objects.drawer import Drawer
from caprig.robot.objects.parts import Part

_STILL = 0.005
_MOSTLY = 0.5


@dataclass
class Sliding:
    """The fingers have closed on a drawer, which goes with them along its own axis."""

    track: Track
    tool: Array

    def follow(self, tool: Array, tracks: Iterable[Track]) -> None:
        drawer = drawer_of(self.track)
        opening = drawer.opening + float((tool - self.tool) @ drawer.outwards)
        self.tool = tool
        for track in _slide(self.track, min(max(opening, 0.0), drawer.travel), tracks):
            track.disturb()
        self.track.touched = True


def drawer_of(track: Track) -> Drawer:
    if not isinstance(track.solid, Drawer):
        raise ValueError(f"the {track.name} is no drawer")
    return track.solid


def contents(drawer: Drawer, tracks: Iterable[Track]) -> list[Track]:
    return [track for track in tracks if track.status != "lost" and drawer.contains(track.solid)]


def update_with_drawers(
    cloud: Cloud,
    tracks: list[Track],
    carried: Sequence[Track],
    catalogue: Sequence[Part],
    framing: Framing | None,
) -> list[Track]:
    """Like `update_tracks`. Cabinets never move, so they are looked for only while nothing is known."""
    drawers = [track for track in tracks if isinstance(track.solid, Drawer)]
    for track in drawers:
        _see_drawer(track, tracks, cloud, framing)
    found = [] if tracks or carried else new_tracks(find_drawers(cloud, catalogue), ())
    drawers += found
    if not drawers:
        return update_tracks(cloud, tracks, carried, catalogue, framing)
    within = {track: holder for holder in drawers for track in contents(drawer_of(holder), tracks)}
    covered = [t for t, holder in within.items() if drawer_of(holder).exposed(t.solid.position[None])[0] < 0]
    rest = [track for track in tracks if track not in drawers and track not in covered]
    added = update_tracks(_without(cloud, drawers, covered), rest, carried, catalogue, framing, drawers)
    for track in covered:
        track.status = "unseen"
        # What turns up outside and looks the same may have fallen out before the drawer was shut.
        if double := next((t for t in added if _looks_like(t, track) and not _is_in_any(t, drawers)), None):
            added.remove(double)
            track.solid, track.status, track.stowed = double.solid, double.status, False
    for track in (*rest, *added):
        if track.status != "unseen":
            track.stowed = track.stowed if track.status == "remembered" else _is_in_any(track, drawers)
    for track, holder in within.items():
        # Only the hand can take out what was seen to be in there.
        hidden = track.status in ("unseen", "remembered") and (track in covered or not track.out_of_view)
        if track.stowed and hidden and not holder.doubt:
            track.status, track.disturbed, track.settled = "remembered", False, True
    return [*found, *added]


def _looks_like(first: Track, second: Track) -> bool:
    difference = np.abs(np.sort(first.solid.size) - np.sort(second.solid.size)).max()
    return first.color == second.color and bool(difference < CAPTURE)


def _is_in_any(track: Track, drawers: list[Track]) -> bool:
    return track.status == "seen" and any(drawer_of(holder).contains(track.solid) for holder in drawers)


def _see_drawer(track: Track, tracks: list[Track], cloud: Cloud, framing: Framing | None) -> None:
    drawer = drawer_of(track)
    track.out_of_view = bool(framing and not framing.holds(drawer.handle[0]))
    if (slid := measured(drawer, track.color, cloud)) is None:
        bar = sight(cloud.frame, drawer.handle[0], track.color)
        track.disturbed |= bar.is_gone and bar.doubt > _MOSTLY
        track.status = "unseen"
        return
    track.settled = track.disturbed or abs(slid.opening - drawer.opening) < _STILL
    track.status, track.disturbed, track.out_of_view = "seen", False, False
    _slide(track, slid.opening, tracks)


def _slide(track: Track, opening: float, tracks: Iterable[Track]) -> list[Track]:
    """Returns all that has moved."""
    drawer = drawer_of(track)
    riders, T_shift = contents(drawer, tracks), transform((opening - drawer.opening) * drawer.outwards)
    for rider in riders:
        rider.solid = rider.solid.at(T_shift @ rider.solid.T_base_solid)
    track.solid = drawer.slid_to(opening)
    return [track, *riders]


def _without(cloud: Cloud, drawers: list[Track], covered: list[Track]) -> Cloud:
    """The points of the drawers, and of what peeps out from under a cabinet's top, count as foreign."""
    known = np.zeros(len(cloud.points), bool)
    for track in (*drawers, *covered):
        is_sure = track in drawers and track.status == "seen" and not track.out_of_view
        which, distances = cloud.near(track.solid, 1.6 * ON_SURFACE if is_sure else CAPTURE)
        known[which[could_be(cloud.colors[which], track.color) | (distances < 0)]] = True
        if track in drawers and track.disturbed:
            which, _ = cloud.near(track.whereabouts, ON_SURFACE)
            known[which[could_be(cloud.colors[which], track.color)]] = True
    foreign = np.concatenate([cloud.foreign, cloud.pixels[known]])
    pixels, points, colors = cloud.pixels[~known], cloud.points[~known], cloud.colors[~known]
    return replace(cloud, pixels=pixels, points=points, colors=colors, foreign=foreign)
