"""What a running episode asks the detector: which of the belief's objects some words describe."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from caprig.monitors.detectors.finder import Finder
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Mask


class Overview:
    """A levelled frame and the objects as they stood in it. It costs nothing until `finder` is used."""

    def __init__(self, frame: Frame, objects: Mapping[str, Hypothesis]) -> None:
        self.frame, self._objects = frame, dict(objects)

    @cached_property
    def finder(self) -> Finder[str]:
        """It answers with names, so a phrase keeps its object when that has been moved."""
        return Finder(self.frame, self.masks())

    def masks(self) -> dict[str, Mask]:
        explanation = Explanation(self.frame, np.zeros(self.frame.depth.shape, bool))
        for hypothesis in self._objects.values():
            explanation.add(hypothesis)
        return {name: explanation.mask_of(hypothesis) for name, hypothesis in self._objects.items()}
