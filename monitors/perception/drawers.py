"""Finding a drawer by its cabinet's flat top and its handle, and measuring how far it is out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from caprig.monitors.perception.cloud import Cloud
from caprig.monitors.perception.colors import color_name, could_be
from caprig.monitors.perception.detect import Detection
from caprig.monitors.tracking.visibility import sight
from caprig.robot.geometry.transforms import Array, Mask, rotation_z, transform, vec3
from caprig.robot.objects.drawer import PANEL, SMALLEST_CABINET, Drawer
from caprig.robot.objects.parts import COLORS, Part
from caprig.robot.objects.primitives import Box

_LEVEL = 0.004
_SIZE_ERROR = 0.012
_FEWEST_ON_TOP, _FEWEST_ON_BAR = 150, 8
_FILLED = 0.5
"""The least share of its rectangle that a top must show."""
_OUTLIER = 0.005
_MOST_POINTS = 400
_COARSE, _FINE = 0.004, 0.0005
_BAR_DOUBT = 0.35


def find_drawers(cloud: Cloud, catalogue: Sequence[Part]) -> list[Detection]:
    """With a catalogue, only its drawers are looked for."""
    parts = [part for part in catalogue if part.shape == "drawer"]
    if catalogue and not parts:
        return []
    high = cloud.points[:, 2] > SMALLEST_CABINET[2] - _LEVEL
    found: list[Detection] = []
    for color in dict.fromkeys(color for part in parts for color in part.colors) or COLORS:
        if high.sum() < _FEWEST_ON_TOP:
            break
        alike = high.copy()
        alike[high] = could_be(cloud.colors[high], color)
        for top in _level_faces(cloud, alike):
            own = color if parts else color_name(cloud.colors[top])
            if seen := _drawer_under(cloud, top, own, [part for part in parts if color in part.colors]):
                found.append(seen)
                high &= seen.solid.distance(cloud.points) > _OUTLIER
    return found


def measured(drawer: Drawer, color: str, cloud: Cloud) -> Drawer | None:
    """The drawer as far out as the frame shows it. None if its handle does not show."""
    which, _ = cloud.near(drawer.swept(_OUTLIER), _OUTLIER)
    points = cloud.points[which[could_be(cloud.colors[which], color)]]
    points = points[(drawer.exposed(points) > _OUTLIER) & (points[:, 2] > drawer.position[2])]
    if len(points) < _FEWEST_ON_BAR:
        return None
    points = points[:: len(points) // _MOST_POINTS + 1]
    rough = _best_opening(drawer, points, np.arange(0.0, drawer.travel + _COARSE, _COARSE))
    opening = _best_opening(drawer, points, rough + np.arange(-_COARSE, _COARSE, _FINE))
    slid = drawer.slid_to(min(max(opening, 0.0), drawer.travel))
    bar = sight(cloud.frame, slid.handle[0], color)
    return slid if bar.confirmed >= _FEWEST_ON_BAR and bar.doubt < _BAR_DOUBT else None


def _best_opening(drawer: Drawer, points: Array, openings: Array) -> float:
    """Moving the points back is the same as sliding the drawer out."""
    moved = points - (openings - drawer.opening)[:, None, None] * drawer.outwards
    gaps = np.abs(drawer.sliding_distance(moved.reshape(-1, 3))).reshape(len(openings), -1)
    return float(openings[(np.minimum(gaps, _OUTLIER) ** 2).sum(axis=1).argmin()])


def _level_faces(cloud: Cloud, wanted: Mask) -> Iterator[Mask]:
    """Connected patches of the wanted points that lie at one height, the commonest heights first."""
    heights, left = cloud.points[:, 2], wanted.copy()
    while left.sum() >= _FEWEST_ON_TOP:
        layers = np.bincount((heights[left] / _LEVEL).astype(int))
        rough = (np.convolve(layers, (1, 2, 1), "same").argmax() + 0.5) * _LEVEL
        height = np.median(heights[left & (np.abs(heights - rough) < 2 * _LEVEL)])
        level = left & (np.abs(heights - height) <= _LEVEL)
        if level.sum() < _FEWEST_ON_TOP:
            return
        labels = cv2.connectedComponents(cloud.image(cloud.pixels[level]).view(np.uint8))[1].take(
            cloud.pixels
        )
        for label in np.flatnonzero(np.bincount(labels[level]) >= _FEWEST_ON_TOP):
            yield level & (labels == label)
        left &= ~level


def _drawer_under(cloud: Cloud, top: Mask, color: str, parts: Sequence[Part]) -> Detection | None:
    points = cloud.points[top]
    height = float(np.median(points[:, 2]))
    # The lower half holds the upper edge of the cabinet's sides too, which would make it seem larger.
    centre, extents, yaw = _rectangle(_at_height(points[points[:, 2] >= height], cloud.eye, height))
    pitch = float(cloud.frame.depth.take(cloud.pixels[top]).mean()) / cloud.frame.intrinsics.fx
    if len(points) * pitch**2 < _FILLED * extents.prod():
        return None
    for quarter in range(4):
        size = np.array([*(extents[::-1] if quarter % 2 else extents), height])
        misfits = {part: np.abs(size - np.clip(size, part.smallest, part.largest)).max() for part in parts}
        fitting = sorted((part for part in parts if misfits[part] < _SIZE_ERROR), key=misfits.__getitem__)
        if (parts and not fitting) or (size < np.array(SMALLEST_CABINET) - PANEL).any():
            continue
        size = np.clip(size, fitting[0].smallest, fitting[0].largest) if fitting else size
        T_base_cabinet = transform((*centre, size[2] / 2), rotation_z(yaw + quarter * math.pi / 2))
        drawer = measured(Drawer.in_cabinet(vec3(size), T_base_cabinet), color, cloud)
        if drawer and _has_room_for_fingers(drawer, cloud):
            which, gaps = cloud.near(drawer, _OUTLIER)
            residual = float(np.sqrt(np.mean(gaps**2)))
            return Detection(cloud.image(cloud.pixels[which]), drawer, color, tuple(fitting), residual)
    return None


def _has_room_for_fingers(drawer: Drawer, cloud: Cloud) -> bool:
    """A block beside a box may look like a bar, but a bar has air behind it and posts at its ends."""
    bar, *posts = drawer.handle
    between = bar.at(transform((posts[0].position + posts[1].position) / 2, bar.rotation))
    points = cloud.points[cloud.near(between, 0.002)[0]]
    in_the_way = np.abs(between.to_local(points)[:, 1]) < bar.size[1] / 4
    middles = (replace(post, model=Box((post.size[0] / 2, *post.size[1:]))) for post in posts)
    return in_the_way.sum() < 4 and all(len(cloud.near(post, _OUTLIER / 2)[0]) >= 4 for post in middles)


def _at_height(points: Array, eye: Array, height: float) -> Array:
    """(n, 2): where the sight lines meet that level, which takes out the noise of depth."""
    flat: Array = (eye + (points - eye) * ((height - eye[2]) / (points[:, 2:] - eye[2])))[:, :2]
    return flat


def _rectangle(points: Array) -> tuple[Array, Array, float]:
    centre, extents, degrees = cv2.minAreaRect(points.astype(np.float32))
    return np.array(centre), np.array(extents), math.radians(degrees)
