"""What a running episode asks the detector: which of the belief's objects some words describe."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from caprig.monitors.detectors.finder import Finder
from caprig.monitors.tracking.visibility import ON_SURFACE, points_at
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.solid import Solid

_ABOVE_THE_TABLE = 0.003


class Overview:
    """A levelled frame and the objects as they stood in it. It costs nothing until `finder` is used."""

    def __init__(self, frame: Frame, solids: Mapping[str, Solid]) -> None:
        self.frame, self._solids = frame, dict(solids)

    @cached_property
    def finder(self) -> Finder[str]:
        """It answers with names, so a phrase keeps its object when that has been moved."""
        return Finder(self.frame, self.masks())

    def masks(self) -> dict[str, Mask]:
        frame, solids = self.frame, self._solids
        pixels = np.flatnonzero(frame.depth > 0)
        pixels = pixels[points_at(frame, pixels)[:, 2] > _ABOVE_THE_TABLE]
        points, free = points_at(frame, pixels), np.ones(len(pixels), bool)
        masks = {name: np.zeros(frame.depth.shape, bool) for name in solids}
        # The box round an irregular thing may enclose a smaller one, which therefore comes first.
        for name in sorted(solids, key=lambda name: solids[name].radius):
            own = free & (solids[name].distance(points) < ON_SURFACE)
            masks[name].put(pixels[own], True)
            free &= ~own
        return masks
