"""Pieces of a surface, each coloured in its own way, and their baking into one mesh with one texture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from caprig.robot.geometry.mesh import Colors, Faces, TriangleMesh, joined
from caprig.robot.geometry.transforms import Array, apply

_WIDEST_TEXTURE, _ATLAS_PIXELS = 1024, 2048**2
_UNPAINTED = (180, 180, 180)
_MOST_REPEATS = 64


@dataclass(frozen=True, eq=False)
class Patch:
    vertices: Array
    faces: Faces
    uv: Array | None = None
    image: Colors | None = None
    """(height, width, 3), which `uv` points into."""
    colors: Colors | None = None
    """(3,) for all of it, or (faces, 3)."""

    def moved(self, T_new_old: Array) -> "Patch":
        """The transform may scale and mirror."""
        is_mirrored = np.linalg.det(T_new_old[:3, :3]) < 0
        faces = self.faces[:, ::-1] if is_mirrored else self.faces
        return replace(self, vertices=apply(T_new_old, self.vertices), faces=faces)

    @property
    def is_painted(self) -> bool:
        return self.image is not None or self.colors is not None


def baked(patches: Sequence[Patch]) -> TriangleMesh:
    """Their images go side by side into one. It has no texture if none of them has a colour."""
    if not any(patch.is_painted for patch in patches):
        return joined([TriangleMesh(patch.vertices, patch.faces) for patch in patches])
    images = sum(patch.image is not None for patch in patches)
    side = min(_WIDEST_TEXTURE, math.isqrt(_ATLAS_PIXELS // max(images, 1)))
    if len(patches) == images == 1:
        (only,) = patches
        assert only.uv is not None and only.image is not None
        faces = np.ascontiguousarray(only.faces, np.int32)
        return TriangleMesh(only.vertices, faces, only.uv.astype(np.float32), _within(only.image, side))
    tiles = [_from_colors(patch) if patch.image is None else _from_image(patch, side) for patch in patches]
    return _atlas(tiles)


def _within(image: Colors, side: int) -> Colors:
    height, width = image.shape[:2]
    if max(height, width) <= side:
        return np.array(image, order="C")
    import cv2

    size = min(width, side), min(height, side)
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def _from_image(patch: Patch, side: int) -> TriangleMesh:
    """An image that repeats is written out as often as it does, since a tile of an atlas cannot wrap."""
    assert patch.uv is not None and patch.image is not None
    low = np.floor(patch.uv.min(axis=0) + 1e-3)
    repeats = np.clip(np.ceil(patch.uv.max(axis=0) - low - 1e-3), 1, _MOST_REPEATS).astype(int)
    image = np.tile(_within(patch.image, side // repeats.max()), (repeats[1], repeats[0], 1))
    uv = np.clip((patch.uv - low) / repeats, 0, 1).astype(np.float32)
    return TriangleMesh(patch.vertices, patch.faces, uv, image)


def _from_colors(patch: Patch) -> TriangleMesh:
    """One texel for each colour. A vertex between two colours is split."""
    colors = np.broadcast_to(_UNPAINTED if patch.colors is None else patch.colors, (len(patch.faces), 3))
    palette, of_face = np.unique(colors, axis=0, return_inverse=True)
    corners = patch.faces.astype(np.int64) * len(palette) + of_face.reshape(-1, 1)
    kept, faces = np.unique(corners, return_inverse=True)
    vertex, texel = np.divmod(kept, len(palette))
    side = math.ceil(math.sqrt(len(palette)))
    image = np.resize(palette, (side, side, 3)).astype(np.uint8)
    uv = np.column_stack([texel % side + 0.5, side - texel // side - 0.5]) / side
    return TriangleMesh(
        patch.vertices[vertex], faces.reshape(-1, 3).astype(np.int32), uv.astype(np.float32), image
    )


def _atlas(tiles: list[TriangleMesh]) -> TriangleMesh:
    """Tiles are laid in rows. Each has a border of its own edge, so that no filter blends in a neighbour."""
    images = [np.pad(t.texture, ((1, 1), (1, 1), (0, 0)), "edge") for t in tiles if t.texture is not None]
    area = sum(image.shape[0] * image.shape[1] for image in images)
    width = max(math.isqrt(area), *(image.shape[1] for image in images))
    places, left, top, height = [], 0, 0, 0
    for image in images:
        if left + image.shape[1] > width:
            left, top = 0, height
        places.append((left, top))
        left, height = left + image.shape[1], max(height, top + image.shape[0])
    atlas, uvs = np.zeros((height, width, 3), np.uint8), []
    for tile, image, (left, top) in zip(tiles, images, places, strict=True):
        assert tile.uv is not None
        rows, columns = image.shape[:2]
        atlas[top : top + rows, left : left + columns] = image
        origin = np.array([left + 1, height - top - rows + 1])
        uvs.append((origin + tile.uv * (columns - 2, rows - 2)) / (width, height))
    return replace(joined(tiles), uv=np.vstack(uvs).astype(np.float32), texture=atlas)
