"""A model as few enough triangles to be drawn thousands of times."""

from functools import lru_cache

import numpy as np

from caprig.monitors.perception.fitting.scoring import Surface
from caprig.robot.geometry.mesh import TriangleMesh, joined
from caprig.robot.geometry.transforms import Array, Vec3
from caprig.robot.objects.assembly import Assembly
from caprig.robot.objects.mesh_model import MeshModel
from caprig.robot.objects.model import ObjectModel

FINE, COARSE = 16, 8
"""Cells along a mesh's length, each of which keeps one vertex."""
_FEW_FACES, _FEW_PAINTED_FACES = 400, 1000
_PLAIN_SLACK, _PRINTED_SLACK = 0.12, 0.17
_SAMPLES_A_FACE, _SAMPLES = 8, 36


def surface_of(model: ObjectModel, tone: Vec3 | None, cells: int = FINE) -> Surface:
    """`tone`, from 0 to 255, is the colour of a model without a texture. None stands for any."""
    if isinstance(model, Assembly):
        return _of_links(model, tone, cells)
    surface = _reduced(model, cells)
    if len(surface.colors):
        return surface
    colors = np.array([tone or (0, 0, 0)], np.float32)
    return surface._replace(colors=colors, tone_slack=surface.tone_slack if tone else 0.0)


@lru_cache(maxsize=256)
def _reduced(model: ObjectModel, cells: int) -> Surface:
    whole = mesh = model.mesh
    painted = _face_colors(whole)
    cell = max(model.size) / cells
    if painted is None and (whole.texture is not None or len(whole.faces) > _FEW_FACES):
        mesh = _clustered(whole, min(cell, max(min(model.size) / 2.5, cell / 2)))
    colors: Array = np.empty((0, 3)) if painted is None else painted
    if painted is None and whole.texture is not None:
        from scipy.spatial import KDTree

        area = float(np.linalg.norm(whole.area_normals, axis=1).sum())
        points, normals, texels = whole.sample((area / len(mesh.faces) / _SAMPLES_A_FACE) ** 0.5)
        assert texels is not None
        # With the normals, the two sides of a thin wall keep their own colours.
        near = KDTree(np.hstack([points, cell * normals])).query(
            np.hstack([mesh.vertices[mesh.faces].mean(axis=1), cell * mesh.normals]), _SAMPLES_A_FACE
        )[1]
        colors = texels[near].mean(axis=1)
    vertices, slack = mesh.vertices / model.size, _PRINTED_SLACK if len(colors) else _PLAIN_SLACK
    closed = not isinstance(model, MeshModel)
    normals, samples = mesh.normals.astype(np.float32), _samples(mesh) / model.size
    return Surface(
        vertices,
        mesh.faces,
        normals,
        closed,
        samples,
        colors.astype(np.float32),
        slack,
    )


def _samples(mesh: TriangleMesh) -> Array:
    return mesh.sample(float(np.linalg.norm(mesh.area_normals, axis=1).sum() / _SAMPLES) ** 0.5)[0]


def _clustered(mesh: TriangleMesh, cell: float) -> TriangleMesh:
    vertices, faces = mesh.vertices, mesh.faces
    # Long faces are cut first, so that each can have one colour.
    while (long := np.ptp(vertices[faces], axis=1).max(axis=1) > 2 * cell).any():
        corners = vertices[faces[long]]
        first = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2).argmax(axis=1)
        a, b, c = (faces[long][np.arange(len(first)), (first + k) % 3] for k in range(3))
        middle = len(vertices) + np.arange(len(first), dtype=np.int32)
        vertices = np.vstack([vertices, (vertices[a] + vertices[b]) / 2])
        faces = np.vstack([faces[~long], np.column_stack([a, middle, c]), np.column_stack([middle, b, c])])
    keys = np.floor((vertices - vertices.min(axis=0)) / cell).astype(np.int64) @ (1 << 40, 1 << 20, 1)
    cluster = np.unique(keys, return_inverse=True)[1]
    means = (
        np.column_stack([np.bincount(cluster, axis) for axis in vertices.T]) / np.bincount(cluster)[:, None]
    )
    faces = cluster[faces].astype(np.int32)
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    faces = faces[np.unique(np.sort(faces, axis=1), axis=0, return_index=True)[1]]
    # Averaging has drawn the outline in.
    means = (means - means.min(axis=0)) / np.maximum(np.ptp(means, axis=0), 1e-9)
    return TriangleMesh(vertices.min(axis=0) + means * np.ptp(vertices, axis=0), np.ascontiguousarray(faces))


def _of_links(model: Assembly, tone: Vec3 | None, cells: int) -> Surface:
    links = [(piece, surface_of(piece.model, tone, cells)) for piece in model.pieces]
    mesh = joined([TriangleMesh(own.vertices * p.size, own.faces).moved(p.T_base_solid) for p, own in links])
    colors = np.vstack([np.broadcast_to(own.colors, (len(own.faces), 3)) for _, own in links])
    return Surface(
        mesh.vertices / model.size,
        mesh.faces,
        np.vstack([own.normals @ piece.rotation.T for piece, own in links]).astype(np.float32),
        all(own.is_closed for _, own in links),
        np.empty((0, 3)),
        np.ascontiguousarray(colors if np.ptp(colors, axis=0).any() else colors[:1], np.float32),
        max(own.tone_slack for _, own in links),
    )


def _face_colors(mesh: TriangleMesh) -> Array | None:
    """Where it has few faces and no print on any, as when it was drawn in boxes."""
    if mesh.uv is None or mesh.texture is None or len(mesh.faces) > _FEW_PAINTED_FACES:
        return None
    height, width = mesh.texture.shape[:2]
    uv = mesh.uv[mesh.faces]
    if (np.ptp(uv, axis=1) * (width, height)).max() > 1:
        return None
    return np.asarray(mesh.colors_at(uv.mean(axis=1)), float)
