"""Giving what the tracks leave unexplained to tracks that are missing, and new tracks to the rest."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.recognition import Detection, recognise
from caprig.monitors.perception.framing import Framing
from caprig.monitors.perception.regions import grown
from caprig.monitors.perception.segments import FEWEST_PIXELS
from caprig.monitors.perception.strangers import describe_the_rest
from caprig.monitors.tracking.following import note_found_again
from caprig.monitors.tracking.track import Track, least_turned, new_tracks
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.model.cell import Volume
from caprig.robot.objects.parts import Part

_OTHER_SIZE, _ENCLOSED = 0.008, 0.7
_SLID_UNSEEN = 0.03
"""How far an object may have slid in the fingers, where the camera cannot follow it."""


@dataclass(frozen=True, eq=False)
class Association:
    explanation: Explanation
    shown: dict[Track, Hypothesis]
    """The tracks that are in the explanation. It is kept up to date."""
    framing: Framing | None
    workspace: Volume

    def explain_the_rest(
        self, tracks: Sequence[Track], carried: Sequence[Track], catalogue: Sequence[Part]
    ) -> list[Track]:
        """Finds missing tracks again, and returns new ones for what is left."""
        explanation = self.explanation
        if np.count_nonzero(explanation.unexplained()) < FEWEST_PIXELS:
            return []
        missing = [t for t in tracks if t.status != "seen" and not t.is_anchored]
        own = {
            _own_part(track): track
            for track in missing
            if not track.is_catalogued and track.solid.model.is_exact
        }
        taken = Counter(track.part for track in (*tracks, *carried) if track not in missing)
        # Once the table is known, only what is missing or was never found is worth a search.
        parts = [part for part in catalogue if not tracks or taken[part] < part.count[1]]
        detections = recognise(explanation, [*parts, *own], taken)
        detections += [
            seen
            for seen, mask in describe_the_rest(explanation)
            if not (self._shows_a_load(mask, carried) or self._shows_the_arm(mask))
        ]
        detections = [seen for seen in detections if self._is_whole(seen) and not _is_in_hand(seen, carried)]
        pairs = [(_mismatch(track, seen, own), track, seen) for track in missing for seen in detections]
        for cost, track, seen in sorted(pairs, key=lambda pair: pair[0]):
            if cost < math.inf and track.status != "seen" and seen in detections:
                detections.remove(seen)
                if track.is_presumed:
                    # It may have moved while the camera was turned away. A look at its place will tell.
                    track.disturbed = True
                    if not track.is_catalogued or track.part.count[1] > 1:
                        detections.append(seen)
                        continue
                self._found_again(track, seen)
        detections = [seen for seen in detections if seen.part not in own]
        added = new_tracks(detections, [track.name for track in (*tracks, *carried)])
        for track in added:
            seen = min(detections, key=lambda seen: math.dist(seen.solid.position, track.solid.position))
            self.shown[track] = seen.hypothesis
        return added

    def _shows_a_load(self, mask: Mask, carried: Sequence[Track]) -> bool:
        """A rim that has slid in the fingers, with whatever shows behind it, would make a vast object."""
        points = self.explanation.points_at(np.flatnonzero(mask))
        return any((t.solid.distance(points) < _SLID_UNSEEN).sum() > len(points) / 3 for t in carried)

    def _shows_the_arm(self, mask: Mask) -> bool:
        """A ripple may lift a patch of it out of the self-filter. The arm is then all round that patch."""
        border = grown(mask, 2) & ~mask
        return bool((self.explanation.image.owners[border] < 0).mean() > _ENCLOSED)

    def _is_whole(self, seen: Detection) -> bool:
        if self.workspace.room(seen.solid.position[None] + (0, 0, 0.01))[0] < 0:
            return False
        return self.framing is None or self.framing.holds(seen.solid)

    def _found_again(self, track: Track, seen: Detection) -> None:
        if track in self.shown:
            self.explanation.remove(self.shown[track])
        self.shown[track] = seen.hypothesis
        if not track.is_catalogued and not seen.part.colors:
            track.part, track.tone = replace(seen.part, kind=track.kind), seen.hypothesis.tone
        track.solid = (
            least_turned(seen.solid, track.solid.yaw) if seen.solid.model.is_symmetric else seen.solid
        )
        track.status, track.disturbed, track.out_of_view = "seen", True, False
        note_found_again(track, seen.knows_up)


def _own_part(track: Track) -> Part:
    """A catalogue entry for just this object."""
    color = (
        "#{:02x}{:02x}{:02x}".format(*np.clip(track.tone, 0, 255).astype(int)) if track.tone else track.color
    )
    return replace(
        track.part, smallest=track.solid.size, largest=track.solid.size, colors=(color,), count=(1, 1)
    )


def _is_in_hand(seen: Detection, carried: Sequence[Track]) -> bool:
    is_stranger = not seen.part.colors
    return is_stranger and any(t.solid.distance(seen.solid.position[None])[0] < _SLID_UNSEEN for t in carried)


def _differ(excess: Array) -> bool:
    return bool(np.abs(excess).max() > _OTHER_SIZE)


def _mismatch(track: Track, seen: Detection, own: dict[Part, Track]) -> float:
    """In metres; infinite if the detection cannot be this track."""
    excess = np.sort(seen.solid.size) - np.sort(track.solid.size)
    if track.is_catalogued:
        is_like = track.part in (seen.part, *seen.rivals) and (
            seen.color == track.color or bool(track.part.model)
        )
        is_like &= not (track.solid.size == track.part.smallest == track.part.largest and _differ(excess))
    elif seen.part.colors:
        is_like = seen.part in own and own[seen.part].color == track.color
    else:
        is_like = np.abs(excess).max() < 0.5 * max(track.solid.size)
        is_like &= seen.color == track.color or (track.tone is None and track.status == "lost")
    if not is_like:
        return math.inf
    unmoved = track.status != "lost" and not track.disturbed
    if unmoved and not track.out_of_view and (not track.is_catalogued or track.part.count[1] > 1):
        return math.inf
    distance = math.dist(seen.solid.position, track.solid.position)
    return distance + 5 * float(np.abs(excess).sum()) + 0.2 * (seen.color != track.color) + 1.0 * unmoved
