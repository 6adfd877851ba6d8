"""What lies wholly within the picture of a camera that moves, and what its edge cuts."""

from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.panorama import Panorama
from caprig.monitors.perception.regions import grown, shrunk
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.solid import Solid

_EDGE = 4
"""In pixels."""
_WIDEST_HOLE = 5
_FEWEST_READINGS = 0.5
"""With a smaller share of its points read, it is too near the lens for depth, or behind something that is."""


@dataclass(frozen=True, eq=False)
class Framing:
    frame: Frame
    edge: Mask
    """The pixels at or beyond the end of what the camera took in."""

    def holds(self, solid: Solid) -> bool:
        """Whether all of the solid is in the picture, be it hidden by other objects or not."""
        pixels, _, inside = self.frame.pixels_of(solid.surface[0][::8])
        if not inside.all() or self.edge.take(pixels).any():
            return False
        return bool(np.count_nonzero(self.frame.depth.take(pixels)) > _FEWEST_READINGS * len(pixels))


def framing_of(frame: Frame) -> Framing:
    beyond = ~frame.covered if isinstance(frame, Panorama) else np.zeros(frame.depth.shape, bool)
    beyond[[0, -1]] = beyond[:, [0, -1]] = True
    if not isinstance(frame, Panorama):
        # A stereo camera reads no depth in a band at one side.
        blind = shrunk(frame.depth == 0, _WIDEST_HOLE)
        beyond |= np.logical_and.accumulate(blind, axis=1)
    return Framing(frame, grown(beyond, _EDGE - 1))
