"""All that a camera can see of a world, as one set of textured triangles."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import mujoco
import numpy as np

from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.mesh import Colors, TriangleMesh, revolved
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.model.spec import PALM, TABLE
from caprig.robot.objects.parts import rgb_of
from caprig.robot.objects.primitives import Box, Cylinder
from caprig.sim.engines.physics import body_name
from caprig.sim.engines.table import FLOOR
from caprig.sim.scene.draws import generator
from caprig.sim.scene.layout import Layout

_GEOM = mujoco.mjtGeom
_HIDDEN_GROUP, _LINK_TONE = 3, (0.9, 0.9, 0.9)
_MOST_TEXELS = 384
"""Along a side. A finer texture would only alias."""
_TABLE_TEXELS = 512
_TABLE_TONES = (
    (0.42, 0.33, 0.26),
    (0.62, 0.48, 0.36),
    (0.22, 0.2, 0.19),
    (0.75, 0.74, 0.7),
    (0.4, 0.42, 0.45),
)
"""Dark wood, light wood, and black, white and gray laminate."""


@dataclass(frozen=True)
class _Item:
    mesh: TriangleMesh
    texture: Colors
    body: int
    geom: int | None = None
    """It moves with this geom, or else with its body."""
    is_ground: bool = False
    """The table or the floor, which cast no shadow on anything of interest."""


class Visuals:
    """An item is one geom or one object. Vertices and faces are numbered through all items."""

    def __init__(self, model: Any, layout: Layout, links: Mapping[str, TriangleMesh] | None = None) -> None:
        """`links` take the place of the geoms of the bodies that they name."""
        self._items = items = _items_of(model, layout, links or {})
        self.is_ground, self.bodies = (
            np.array([i.is_ground for i in items]),
            np.array([i.body for i in items]),
        )
        self.is_closed = np.array([item.geom is not None for item in items])
        """A file's mesh may be open, or inside out."""
        self.is_robot = model.body_rootid[self.bodies] == model.body(PALM).rootid[0]
        meshes = [item.mesh for item in items]
        self.starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        self.vertices = np.vstack([mesh.vertices for mesh in meshes])
        faces = [mesh.faces + start for mesh, start in zip(meshes, self.starts, strict=False)]
        self.faces = np.vstack(faces).astype(np.int32)
        self.face_items = np.repeat(np.arange(len(items), dtype=np.int32), [len(own) for own in faces])
        self.face_starts = np.cumsum([0, *(len(own) for own in faces)])
        self.normals = np.vstack([mesh.normals for mesh in meshes])
        self.uv: Array = np.vstack([np.zeros((len(m.vertices), 2)) if m.uv is None else m.uv for m in meshes])
        self.texels = np.vstack([item.texture.reshape(-1, 3) for item in items])
        shapes = np.array([item.texture.shape[:2] for item in items])
        self.textures: Pixels = np.column_stack(
            [np.cumsum(shapes.prod(axis=1)) - shapes.prod(axis=1), shapes]
        )
        """For each item: its first texel, and its texture's height and width."""
        self._on_geom = np.array([item.geom is not None for item in items])
        self._geoms = np.array([item.geom for item in items if item.geom is not None], int)
        self._bodies = np.array([item.body for item in items if item.geom is None], int)

    def __deepcopy__(self, memo: dict[int, object]) -> "Visuals":
        return self

    def poses(self, data: Any) -> Array:
        """(items, 4, 4), in the base frame."""
        T = np.zeros((len(self._items), 4, 4))
        on_geom, geoms, bodies = self._on_geom, self._geoms, self._bodies
        T[on_geom, :3, :3], T[on_geom, :3, 3] = data.geom_xmat[geoms].reshape(-1, 3, 3), data.geom_xpos[geoms]
        T[~on_geom, :3, :3], T[~on_geom, :3, 3] = data.xmat[bodies].reshape(-1, 3, 3), data.xpos[bodies]
        T[:, 3, 3] = 1.0
        return T


def _items_of(model: Any, layout: Layout, links: Mapping[str, TriangleMesh]) -> list[_Item]:
    items = []
    for index, body in enumerate(layout.bodies):
        mesh = body.solid.model.mesh
        texture = _plain(rgb_of(body.color)) if mesh.texture is None else _reduced(mesh)
        items.append(_Item(mesh, texture, model.body(body_name(index)).id))
    for link in (link for link in range(model.nbody) if model.body(link).name in links):
        mesh = links[model.body(link).name]
        items.append(_Item(mesh, _plain(_LINK_TONE) if mesh.texture is None else _reduced(mesh), link))
    drawn = {item.body for item in items}
    for geom, owner in enumerate(model.geom_bodyid.tolist()):
        if owner in drawn or model.geom_group[geom] >= _HIDDEN_GROUP:
            continue
        mesh, texture = _geom_mesh(model, geom), _plain(model.geom_rgba[geom, :3])
        if geom == model.geom(TABLE).id:
            span = 2 * np.abs(mesh.vertices[:, :2]).max(axis=0)
            mesh = replace(mesh, uv=np.asarray(mesh.vertices[:, :2] / span * 0.999 + 0.5, np.float32))
            texture = _table_top(layout.seed, span)
        items.append(_Item(mesh, texture, owner, geom, model.geom(geom).name in (TABLE, FLOOR)))
    return items


def _plain(rgb: Any) -> Colors:
    return np.asarray(np.rint(np.array([[rgb]]) * 255), np.uint8)


@lru_cache(maxsize=64)
def _reduced(mesh: TriangleMesh) -> Colors:
    assert mesh.texture is not None
    height, width = (min(extent, _MOST_TEXELS) for extent in mesh.texture.shape[:2])
    return np.asarray(cv2.resize(mesh.texture, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _geom_mesh(model: Any, geom: int) -> TriangleMesh:
    kind = _GEOM(model.geom_type[geom])
    if kind != _GEOM.mjGEOM_MESH:
        return _primitive_mesh(kind, *model.geom_size[geom].tolist())
    mesh = model.geom_dataid[geom]
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    return TriangleMesh(vertices.astype(float), faces.astype(np.int32))


@lru_cache(maxsize=256)
def _primitive_mesh(kind: Any, x: float, y: float, z: float) -> TriangleMesh:
    """From MuJoCo's sizes."""
    if kind == _GEOM.mjGEOM_PLANE:
        return Box((2 * x or 10.0, 2 * y or 10.0, 0.02)).mesh.moved(transform((0, 0, -0.01)))
    if kind == _GEOM.mjGEOM_BOX:
        return Box((2 * x, 2 * y, 2 * z)).mesh
    if kind == _GEOM.mjGEOM_CYLINDER:
        return Cylinder((2 * x, 2 * x, 2 * y)).mesh
    length = y if kind == _GEOM.mjGEOM_CAPSULE else 0.0
    cap = [(x * math.sin(angle), -length - x * math.cos(angle)) for angle in np.linspace(0, math.pi / 2, 4)]
    return revolved([*cap, *((radius, -height) for radius, height in cap[::-1])], 16)


def _table_top(seed: int, span: Array) -> Colors:
    """Grain along planks with dark seams, and blotches. `span` is its length and width."""
    rng, count = generator(seed, "table"), _TABLE_TEXELS

    def waves(cells: int) -> Array:
        coarse = rng.standard_normal((cells, cells), np.float32)
        return np.asarray(cv2.resize(coarse, (count, count), interpolation=cv2.INTER_CUBIC), np.float32)

    turn, steps = rng.uniform(0, math.pi), np.linspace(0, 1, count, dtype=np.float32)
    across = steps * np.float32(span[0] * math.cos(turn)) + steps[:, None] * np.float32(
        span[1] * math.sin(turn)
    )
    grain = rng.standard_normal(1024, np.float32)[((across + 0.004 * waves(16)) / 0.004).astype(int) % 1024]
    shade = 1 + np.float32(rng.uniform(0.01, 0.08)) * grain + np.float32(rng.uniform(0.01, 0.06)) * waves(10)
    shade[(across % 0.23 < 0.003) & (rng.random() < 0.4)] *= 0.6
    tone = _TABLE_TONES[rng.integers(len(_TABLE_TONES))]
    return np.asarray(cv2.merge([cv2.convertScaleAbs(shade, alpha=255 * level) for level in tone]), np.uint8)
