"""Asking a frame whether a solid is where it is believed to be."""

from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.colors import Colors, could_be
from caprig.monitors.tracking.scans import Scan
from caprig.monitors.tracking.surface import surface_points
from caprig.robot.geometry.camera import Frame, Intrinsics, Pixels, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask, apply, invert
from caprig.robot.objects.solid import Solid

ON_SURFACE = 0.005
"""A measured point this near a surface lies on it."""
FACING = 0.3
"""The least cosine between a normal and the way to the camera at which depth is trusted."""
_ENOUGH = 4
_CONTRADICTED = 0.15
_OF_A_SCAN, _OF_A_BOX = 0.3, 0.15
"""The least share of a mesh's points that show it while it is there."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """Counts of the points of its surface that face the camera."""

    confirmed: int
    contradicted: int
    """The camera sees through these, or another colour there."""
    occluders: Array
    """(n, 3): what the camera sees in front of the others."""

    @property
    def doubt(self) -> float:
        return self.contradicted / max(self.confirmed + self.contradicted, 1)

    @property
    def in_view(self) -> float:
        """The share that nothing hides."""
        return 1 - len(self.occluders) / max(self.confirmed + self.contradicted + len(self.occluders), 1)

    @property
    def is_gone(self) -> bool:
        return self.contradicted >= _ENOUGH and self.doubt > _CONTRADICTED

    @property
    def is_there(self) -> bool:
        return self.confirmed >= _ENOUGH and not self.is_gone


def camera_pose(frame: Frame) -> Array:
    if frame.T_base_camera is None:
        raise ValueError("tracking needs frames with a calibrated camera pose")
    return frame.T_base_camera


def pixels_of(points: Array, intrinsics: Intrinsics, T_base_camera: Array) -> tuple[Pixels, Array, Mask]:
    """For points (n, 3): the pixel that each falls on, its depth, and whether it is in the image."""
    in_camera = apply(invert(T_base_camera), points)
    columns, rows = np.rint(intrinsics.project(in_camera).clip(-1, 1e5)).astype(np.intp).T
    inside = (columns >= 0) & (columns < intrinsics.width) & (rows >= 0) & (rows < intrinsics.height)
    inside &= in_camera[:, 2] > 0
    return np.where(inside, rows * intrinsics.width + columns, 0), in_camera[:, 2], inside


def points_at(frame: Frame, pixels: Pixels) -> Array:
    """What these pixels see, (n, 3) in the base frame."""
    rays = pixel_rays(frame.intrinsics).reshape(-1, 3).take(pixels, axis=0)
    return apply(camera_pose(frame), rays * frame.depth.take(pixels)[:, None])


def facing_points(solid: Solid, eye: Array) -> Array:
    if isinstance(solid, Scan):
        return solid.points
    points, normals = surface_points(solid)
    towards = (eye - solid.position) / np.linalg.norm(eye - solid.position)
    facing: Array = points[normals @ towards > FACING]
    return facing


def could_show(colors: Colors, tint: str | None) -> Mask:
    """Which pixels (n, 3) might show an object of this colour. Any might show one that has none."""
    return np.ones(len(colors), bool) if tint is None else could_be(colors, tint)


def sight(frame: Frame, solid: Solid, tint: str | None) -> Sighting:
    T_base_camera = camera_pose(frame)
    pixels, expected, inside = pixels_of(
        facing_points(solid, T_base_camera[:3, 3]), frame.intrinsics, T_base_camera
    )
    depth = frame.depth.take(pixels)
    read = inside & (depth > 0)
    pixels, behind = pixels[read], (depth - expected)[read]
    seen = points_at(frame, pixels)
    distance, colors = solid.distance(seen), frame.color.reshape(-1, 3)[pixels]
    alike = could_show(colors, tint)
    if tint is None and solid.top > 3 * ON_SURFACE:
        # Without a colour, only its height tells its foot from what it stands on.
        alike = seen[:, 2] > solid.bottom + ON_SURFACE / 2
    if solid.shape == "mesh":
        # Its box is mostly air, so only its own colour within the box says anything.
        confirmed = alike & (distance < ON_SURFACE)
        hidden = (behind < 0) & ~confirmed
        gone = confirmed.sum() < (_OF_A_SCAN if isinstance(solid, Scan) else _OF_A_BOX) * (~hidden).sum()
        return Sighting(int(confirmed.sum()), int((~hidden & ~confirmed).sum() * gone), seen[hidden])
    confirmed = alike & (np.abs(distance) < ON_SURFACE)
    hidden = ~confirmed & (behind < -0.002)
    # A label, or a face in deep shade, says nothing either way.
    neutral = ~alike & (np.abs(distance) < ON_SURFACE / 2) & (seen[:, 2] > solid.bottom + ON_SURFACE)
    if neutral.sum() > confirmed.sum():
        neutral &= could_be(colors, "black")
    return Sighting(int(confirmed.sum()), int((~confirmed & ~hidden & ~neutral).sum()), seen[hidden])
