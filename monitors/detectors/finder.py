"""Which of the objects that perception found a phrase describes, if any."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import cv2
import numpy as np

from caprig.monitors.conditions.naming import ANY_KIND
from caprig.monitors.detectors.owl import Proposals, owl_vit
from caprig.monitors.detectors.phrases import Phrase, read_phrase
from caprig.monitors.detectors.rivals import RIVALS
from caprig.monitors.perception.colors import Colors, color_name
from caprig.monitors.perception.regions import as_bytes
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, Mask

Key = TypeVar("Key")

_MIN_PIXELS = 20
_MARGIN = 1.25
_LEAST_OVERLAP = 0.45
# These are log odds.
_LEAST_ODDS = -2.3
_LEAST_LEAD = -0.85
_AS_GOOD = 0.5
_WEIGHT_OF_ODDS = 0.3
_WORDINGS = ("a photo of a {}", "{}")
_ANYTHING = (ANY_KIND, "thing", "item", "one")
_SYNONYMS = {"block": ("block", "cube", "toy brick", "lego brick")}


@dataclass(frozen=True)
class Answer(Generic[Key]):
    matches: tuple[Key, ...]
    """Best first. It is empty if the object is absent, and holds several if the phrase does not decide."""
    candidates: tuple[Key, ...]
    """All that the phrase fits, also those that another one beats."""


class Finder(Generic[Key]):
    """The detector looks at the frame once, at the first question."""

    def __init__(self, frame: Frame, masks: Mapping[Key, Mask]) -> None:
        """`masks` holds each object's pixels in the frame."""
        self._frame = frame
        self._masks = {
            key: mask for key, mask in masks.items() if (mask & (frame.depth > 0)).sum() >= _MIN_PIXELS
        }

    def find(self, text: str) -> Answer[Key]:
        phrase = read_phrase(text)
        fits = {key: fit for key in self._masks if (fit := self._fit(key, phrase)) is not None}
        ranked = tuple(sorted(fits, key=lambda key: -fits[key]))
        if phrase.size and ranked:
            return Answer((max(ranked, key=lambda key: phrase.size * self._area(key)),), ranked)
        return Answer(tuple(key for key in ranked if fits[key] > fits[ranked[0]] - _AS_GOOD), ranked)

    def looks(self) -> dict[Key, str]:
        """What each object looks most like, such as "yellow bottle"."""
        looks = {}
        for key in self._masks:
            odds = self._odds(key, RIVALS)
            noun = RIVALS[int(odds.argmax())] if odds.max() > _LEAST_ODDS else ANY_KIND
            looks[key] = f"{color_name(self._colors(key))} {noun}"
        return looks

    def _fit(self, key: Key, phrase: Phrase) -> float | None:
        """How well the phrase describes the object, or None if it does not."""
        if not phrase.suits(self._colors(key)):
            return None
        if phrase.subject in _ANYTHING:
            return 0.0
        odds = float(self._odds(key, _SYNONYMS.get(phrase.subject, (phrase.subject,))).max())
        if odds < _LEAST_ODDS:
            return None
        # Some box always scores best, so a phrase must also do about as well there as any other name.
        lead = odds - float(self._odds(key, RIVALS).max())
        return odds + lead if lead + _WEIGHT_OF_ODDS * odds > _LEAST_LEAD else None

    def _odds(self, key: Key, names: tuple[str, ...]) -> Array:
        meanings = [owl_vit().meanings([wording.format(name) for name in names]) for wording in _WORDINGS]
        odds: Array = self._proposals[key].odds(np.mean(meanings, axis=0)).max(axis=0, initial=-np.inf)
        return odds

    def _colors(self, key: Key) -> Colors:
        return self._frame.color[self._masks[key]]

    def _area(self, key: Key) -> float:
        depths = self._frame.depth[self._masks[key]]
        return float(len(depths) * np.median(depths[depths > 0]) ** 2)

    @cached_property
    def _proposals(self) -> dict[Key, Proposals]:
        """For each object, the boxes that frame it better than they do any other."""
        corners = np.array([cv2.boundingRect(as_bytes(mask)) for mask in self._masks.values()], float)
        corners[:, 2:] += corners[:, :2]
        low, high = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
        # The detector's patches are coarse, so it is shown only the square that holds the objects.
        side = round(_MARGIN * (high - low).max())
        origin = np.rint((low + high - side) / 2)
        shift = np.column_stack([np.eye(2), -origin])
        square = cv2.warpAffine(self._frame.color, shift, (side, side), borderValue=(128, 128, 128))
        found = owl_vit().proposals(np.asarray(square, np.uint8))
        overlaps = _overlaps(corners, found.boxes * side + np.tile(origin, 2))
        own = (overlaps > _LEAST_OVERLAP) & (overlaps == overlaps.max(axis=0))
        return {
            key: Proposals(found.boxes[rows], found.weights[rows], found.biases[rows])
            for key, rows in zip(self._masks, own, strict=True)
        }


def _overlaps(first: Array, second: Array) -> Array:
    """Intersection over union (n, m) of boxes given by their corners."""
    a, b = first[:, None], second[None]
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(axis=2)
    overlaps: Array = shared / (sum((box[..., 2:] - box[..., :2]).prod(axis=2) for box in (a, b)) - shared)
    return overlaps
