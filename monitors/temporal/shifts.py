"""What a look reveals that the sparse watch may have missed: objects that moved while they were hidden."""

from collections.abc import Iterator

import numpy as np

from caprig.monitors.perception.resting import TOUCHING
from caprig.monitors.temporal.signals import FLOORS, Reading
from caprig.monitors.tracking.belief import Belief
from caprig.robot.geometry.transforms import Array

_GONE = 0.1
"""The shift that an object is given when it is found nowhere."""
_ALIKE = 0.005


class Shifts:
    """Made before a look, and asked after it."""

    def __init__(self, belief: Belief) -> None:
        steady = [t for t in belief.standing if t.is_steady and t.in_view_when_measured > 0.7]
        predicted = [t for t in belief.tracks.values() if t.set_down_gently or t is belief.held]
        self._held = belief.held
        self._before = {track: track.solid.position for track in (*steady, *predicted)}
        self._grounded = {track for track in steady if belief.objects[track.name].on_table}

    def moved(self) -> set[str]:
        """The held object changes place in the hand only when it is seen to have slid."""
        least = {self._held.name: TOUCHING} if self._held else {}
        return {name for name, far in self._distances().items() if far > least.get(name, FLOORS["shift"])}

    def read(self) -> Iterator[Reading]:
        for name, distance in self._distances().items():
            yield Reading("shift", distance, f"the {name} is no longer where it was last seen", name)
        offsets = [
            t.solid.position - then
            for t, then in self._before.items()
            if t in self._grounded and t.status == "seen"
        ]
        if len(offsets) >= 2:
            common: Array = np.median(offsets, axis=0)
            if (
                np.linalg.norm(offsets - common, axis=1).max()
                < _ALIKE
                < (shift := float(np.linalg.norm(common))) / 2
            ):
                yield Reading(
                    "camera", shift, f"every object seems {shift * 1000:.0f} mm off, so the camera has moved"
                )

    def _distances(self) -> dict[str, float]:
        return {
            track.name: _GONE
            if track.status == "lost"
            else float(np.linalg.norm(track.solid.position - then))
            for track, then in self._before.items()
        }
