"""What lies wholly within the picture of a camera that moves, and what its edge cuts."""

from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.detect import Detection
from caprig.monitors.perception.panorama import Panorama
from caprig.monitors.perception.regions import grown
from caprig.monitors.tracking.surface import surface_points
from caprig.monitors.tracking.visibility import camera_pose, facing_points, pixels_of
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.solid import Solid

_EDGE = 4
"""In pixels."""
_FEWEST_READINGS = 0.6
"""With a smaller share of its points read, it is too near the lens for depth, or behind something that is."""


@dataclass(frozen=True, eq=False)
class Framing:
    frame: Frame
    edge: Mask
    """The pixels at or beyond the end of what the camera took in."""

    def holds(self, solid: Solid) -> bool:
        """Whether all of the solid is in the picture, be it hidden by other objects or not."""
        frame, T_base_camera = self.frame, camera_pose(self.frame)
        pixels, _, inside = pixels_of(surface_points(solid, 0.0)[0], frame.intrinsics, T_base_camera)
        if not inside.all() or self.edge.take(pixels).any():
            return False
        facing, _, _ = pixels_of(facing_points(solid, T_base_camera[:3, 3]), frame.intrinsics, T_base_camera)
        return bool(np.count_nonzero(frame.depth.take(facing)) > _FEWEST_READINGS * len(facing))

    def whole(self, detections: list[Detection]) -> list[Detection]:
        """Without those that the edge cuts, and those that may be a part of one, or stand on or in one."""
        cut = [seen for seen in detections if (seen.mask & self.edge).any()]
        return [seen for seen in detections if not any(_belongs(seen, other) for other in cut)]


def framing_of(frame: Frame) -> Framing:
    beyond = ~frame.covered if isinstance(frame, Panorama) else np.zeros(frame.depth.shape, bool)
    beyond[[0, -1]] = beyond[:, [0, -1]] = True
    return Framing(frame, grown(beyond, _EDGE - 1))


def _belongs(seen: Detection, cut: Detection) -> bool:
    gap = separation(footprint(seen.solid), footprint(cut.solid))
    return bool(gap < (0.01 if seen.color == cut.color else -0.005))
