"""Following drawers, and what lies in them, in view and out of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.refinement import TELLING
from caprig.monitors.perception.framing import Framing
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.objects.drawer import Drawer

_STILL = 0.005
_COARSE, _TOLD_WITHIN = 0.004, 0.012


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


def see_drawer(
    explanation: Explanation, track: Track, shown: dict[Track, Hypothesis], framing: Framing | None
) -> None:
    """Measure how far it is out, and slide its contents with it. Its cabinet never moves."""
    drawer = drawer_of(track)
    riders = [track, *contents(drawer, shown)]
    for rider in riders:
        explanation.remove(shown[rider])
    track.out_of_view = bool(framing and not framing.holds(drawer.handle[0]))
    openings = np.linspace(0.0, drawer.travel, round(drawer.travel / _COARSE) + 1)
    gains = _gains(explanation, track, openings, 2)
    rough = openings[gains.argmax()]
    openings = np.clip(rough + np.arange(-3, 4) * _COARSE / 3, 0.0, drawer.travel)
    fine = _gains(explanation, track, openings, 1)
    opening = float(openings[fine.argmax()])
    others = np.clip(opening + np.array([-_TOLD_WITHIN, _TOLD_WITHIN]), 0.0, drawer.travel)
    others = others[np.abs(others - opening) > _TOLD_WITHIN / 2]
    if not track.out_of_view and fine.max() - _gains(explanation, track, others, 1).max() > 3 * TELLING:
        track.settled = track.disturbed or abs(opening - drawer.opening) < _STILL
        track.status, track.disturbed = "seen", False
        _slide(track, opening, list(shown))
    else:
        track.status = "unseen"
    for rider in riders:
        shown[rider] = rider.hypothesis
        explanation.add(shown[rider])


def note_stowed(tracks: Sequence[Track]) -> None:
    """Only the hand can take out what was seen to be in a drawer, so that stays known when it is hidden."""
    drawers = [track for track in tracks if isinstance(track.solid, Drawer)]
    for track in tracks if drawers else ():
        holder = next((other for other in drawers if drawer_of(other).contains(track.solid)), None)
        if track.status == "seen":
            track.stowed = holder is not None
        elif holder and track.stowed and track.status != "lost" and not holder.doubt:
            is_covered = drawer_of(holder).exposed(track.solid.position[None])[0] < 0
            if is_covered or not track.out_of_view:
                track.status, track.disturbed, track.settled = "remembered", False, True


def _gains(explanation: Explanation, track: Track, openings: Array, stride: int) -> Array:
    hypothesis = track.hypothesis
    states = np.tile(hypothesis.state, (len(openings), 1))
    states[:, s.OPENING] = openings
    return np.array(
        [s.compare(explanation.image, hypothesis.surface, one, stride, 0.0, 0)[s.GAIN] for one in states]
    )


def _slide(track: Track, opening: float, tracks: Iterable[Track]) -> list[Track]:
    """Returns all that has moved."""
    drawer = drawer_of(track)
    riders, T_shift = contents(drawer, tracks), transform((opening - drawer.opening) * drawer.outwards)
    for rider in riders:
        rider.solid = rider.solid.at(T_shift @ rider.solid.T_base_solid)
    track.solid = drawer.slid_to(opening)
    return [track, *riders]
