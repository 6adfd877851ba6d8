"""What an object's file says of it, in the file's own frame and unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from caprig.robot.assets.mesh_reader import Sources
from caprig.robot.assets.patches import Patch, baked
from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array, Vec3, vec2, vec3
from caprig.robot.objects.colors import dominant_color
from caprig.robot.objects.joints import Joint
from caprig.robot.objects.slots import Slot

_COLOR_SAMPLES_ACROSS = 30


@dataclass(frozen=True, eq=False)
class Asset:
    mesh: TriangleMesh
    hulls: tuple[Array, ...] = ()
    """The corners of each of its collision shapes."""
    mass: float | None = None
    sites: tuple[Slot, ...] = ()
    links: tuple["AssetLink", ...] = ()
    """If it has hinges or slides. The rest describes all links as one, with every joint at zero."""
    held_joints: tuple[str, ...] = ()
    """The names of those that stay at zero: ball joints, and all but the first of one body's."""
    is_free: bool = False
    """Its file gives it a free joint."""
    files: tuple[Path, ...] = ()
    """All that it was read from, the main file first."""
    lost: tuple[str, ...] = ()
    """A sentence about each material or texture that it names, and that could not be had."""
    is_mapped: bool = False
    """Its file has texture coordinates, so what is lost may be more than one plain colour."""

    @classmethod
    def of(cls, patches: Sequence[Patch], sources: Sources) -> Self:
        is_mapped = any(patch.uv is not None for patch in patches)
        return cls(baked(patches), files=tuple(sources.found), lost=tuple(sources.lost), is_mapped=is_mapped)

    @cached_property
    def extents(self) -> Vec3:
        return vec3(np.ptp(self.mesh.vertices, axis=0))

    @cached_property
    def centre(self) -> Array:
        return np.asarray((self.mesh.vertices.min(axis=0) + self.mesh.vertices.max(axis=0)) / 2)

    @cached_property
    def _colors(self) -> Array | None:
        colors = self.mesh.sample(max(self.extents) / _COLOR_SAMPLES_ACROSS)[2]
        return None if colors is None else colors / 255

    @cached_property
    def color(self) -> str | None:
        """The name of the colour that most of it has."""
        return None if self._colors is None else dominant_color(self._colors)

    @cached_property
    def is_plain(self) -> bool:
        """It has one colour all over, or none."""
        return self._colors is None or not np.ptp(self._colors, axis=0).any()

    def slots(self, size: Vec3) -> tuple[Slot, ...]:
        """Its sites, from the centre of its extents, when it has that size."""
        scale = np.divide(size, self.extents)
        return tuple(
            Slot(
                site.name,
                vec2((site.position - self.centre[:2]) * scale[:2]),
                vec2(site.size * scale[:2]),
                site.heights and vec2((site.heights - self.centre[2]) * scale[2]),
                site.up,
            )
            for site in self.sites
        )


@dataclass(frozen=True, eq=False)
class AssetLink:
    """A jointed body with all that is welded to it, or the first link: all that no joint moves."""

    name: str
    asset: Asset
    parent: int
    joint: Joint | None
    """In the file's frame."""
