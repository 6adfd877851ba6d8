"""Which of the catalogue's entries may have members that the camera has not found."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.model.cell import Area
from caprig.robot.objects.parts import Part

_STEP = 0.015
_FEWEST_PIXELS_ACROSS = 4
_IN_FRONT = 0.025
_TOP = np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]) * 0.3


class Census:
    """Keeps, for each entry whose number is open, the places where no look has yet ruled out one more."""

    def __init__(self, catalogue: Sequence[Part], area: Area) -> None:
        self._catalogue = catalogue
        x, y = (np.arange(low, high + 1e-9, _STEP) for low, high in (area.x, area.y))
        grid = np.column_stack([np.repeat(x, len(y)), np.tile(y, len(x))])
        self._places = {part: grid for part in catalogue if part.count[0] < part.count[1]}

    def take_in(self, explanation: Explanation) -> None:
        for part, places in self._places.items():
            if len(places):
                self._places[part] = places[_could_hide(explanation, part, places)]

    def unaccounted(self, tracks: Collection[Track]) -> tuple[Part, ...]:
        found = Counter(track.part for track in tracks)
        strangers = [track for track in tracks if not track.is_catalogued]

        def may_be_more(part: Part) -> bool:
            could_be = (track.color in part.colors or part.model for track in strangers)
            return found[part] < part.count[1] and (len(self._places[part]) > 0 or any(could_be))

        return tuple(part for part in self._catalogue if found[part] < part.count[0] or may_be_more(part))


def _could_hide(explanation: Explanation, part: Part, places: Array) -> Mask:
    """Where the smallest one would have room, and its top would be behind something or too small to see."""
    frame, (height, width, _) = explanation.frame, sorted(part.smallest)
    centres = np.column_stack([places, np.full(len(places), height / 2)])
    if width < _FEWEST_PIXELS_ACROSS * explanation.pitch_at(centres.mean(axis=0)):
        return np.ones(len(places), bool)
    tops = centres[:, None] + np.column_stack([_TOP * width, np.full(len(_TOP), height / 2)])
    pixels, depths, inside = frame.pixels_of(tops.reshape(-1, 3))
    seen = frame.depth.take(pixels)
    is_hidden = (
        ~inside | (explanation.image.owners.take(pixels) < 0) | ((seen > 0) & (seen < depths - _IN_FRONT))
    )
    hidden = np.asarray(is_hidden.reshape(len(places), -1).all(axis=1))
    for solid in explanation.solids if hidden.any() else ():
        hidden[hidden] = solid.distance(centres[hidden]) > 0.9 * height / 2
    return hidden
