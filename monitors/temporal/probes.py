"""The pixels that should show an object, and what a frame has to say about them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.cloud import RAISED
from caprig.monitors.perception.colors import could_be
from caprig.monitors.tracking.surface import surface_points
from caprig.monitors.tracking.track import Track
from caprig.monitors.tracking.visibility import FACING, camera_pose, could_show, pixels_of, points_at
from caprig.robot.geometry.camera import NO_PIXELS, Frame, Pixels, pixel_rays
from caprig.robot.geometry.transforms import Array
from caprig.robot.objects.solid import Solid

CHANGED = 0.008
"""A depth this far from the expected one is of another surface."""
_THINNEST = 0.003
_CHORD = np.array([0.004, 0.009, 0.016])


@dataclass(frozen=True, eq=False)
class Probes:
    pixels: Pixels
    depths: Array
    tolerances: Array


def probes_of(solid: Solid, frame: Frame, error: float) -> Probes:
    """Those that would still show the solid if it were `error` off. Only the frame's camera matters."""
    T_base_camera = camera_pose(frame)
    points, normals = surface_points(solid, error)
    towards = T_base_camera[:3, 3] - points
    heights = np.einsum("ij,ij->i", normals, towards)
    facing = heights > FACING * np.linalg.norm(towards.mean(axis=0))
    pixels, _, inside = pixels_of(points[facing], frame.intrinsics, T_base_camera)
    pixels, normals, heights = pixels[inside], normals[facing][inside], heights[facing][inside]
    rays = pixel_rays(frame.intrinsics).reshape(-1, 3)[pixels] @ T_base_camera[:3, :3].T
    # Where the pixel's own ray meets the surface, which on a slanted face is not at the point's depth.
    cosines = -np.einsum("ij,ij->i", normals, rays)
    depths, tolerances = heights / cosines, np.maximum(CHANGED, error / cosines + _THINNEST)
    if solid.is_container:
        return Probes(pixels, depths, tolerances)
    along = T_base_camera[:3, 3] + rays * (depths + _CHORD[:, None])[..., None]
    deepest = solid.distance(along.reshape(-1, 3)).reshape(len(_CHORD), -1).min(axis=0)
    solid_hit = deepest < -min(0.8 * error, min(solid.size) / 4)
    return Probes(pixels[solid_hit], depths[solid_hit], tolerances[solid_hit])


def probes_as_seen(track: Track, look: Frame) -> Probes:
    """For a shape that is known only by its box: the pixels that showed it in that frame."""
    pixels = probes_of(track.solid, look, 0.004).pixels
    points, colors = points_at(look, pixels), look.color.reshape(-1, 3)[pixels]
    own = pixels[
        (track.solid.distance(points) < 0.002) & (points[:, 2] > RAISED) & could_show(colors, track.tint)
    ]
    return Probes(own, look.depth.take(own), np.full(len(own), CHANGED))


class Tally:
    """Counts for many objects at once."""

    def __init__(self, probes: Mapping[Track, Probes]) -> None:
        self._tracks = list(probes)
        self.pixels: Pixels = np.concatenate([NO_PIXELS, *(own.pixels for own in probes.values())])
        self._depths = np.concatenate([np.empty(0), *(own.depths for own in probes.values())])
        self._tolerances = np.concatenate([np.empty(0), *(own.tolerances for own in probes.values())])
        self._owners = np.repeat(np.arange(len(probes)), [len(own.pixels) for own in probes.values()])

    def count(self, frame: Frame) -> dict[Track, tuple[int, int]]:
        """How many probes find each object's surface, and how many see through it."""
        behind = frame.depth.take(self.pixels) - self._depths
        through = behind > self._tolerances
        # Just behind the surface, only the colour tells a thin object from what it lay on.
        unsure = np.flatnonzero((behind > _THINNEST) & ~through)
        for owner in np.unique(self._owners[unsure]).tolist():
            own = unsure[self._owners[unsure] == owner]
            if len(own) > 2:
                through[own] = ~could_be(
                    frame.color.reshape(-1, 3)[self.pixels[own]], self._tracks[owner].color
                )
        found = (np.abs(behind) <= self._tolerances) & ~through
        counts = (
            np.bincount(self._owners[kind], minlength=len(self._tracks)).tolist() for kind in (found, through)
        )
        return dict(zip(self._tracks, zip(*counts, strict=True), strict=True))
