"""Which faces of a mesh hang together, and which way they face."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array, Mask

Indices = NDArray[np.intp]

_WELD = 1e-6
"""Vertices this near each other, as a share of the mesh's length, are one. Texture seams split them."""
_CLOSED, _OPEN = 0.01, 0.1
"""The share of a surface that may be missing for it to be closed, and past which it is a sheet."""


def is_shell(mesh: TriangleMesh) -> bool:
    """So much of it is open that it is a sheet with two sides, not the skin of a solid."""
    area = np.linalg.norm(mesh.area_normals, axis=1).sum()
    return bool(np.linalg.norm(mesh.area_normals.sum(axis=0)) > _OPEN * area)


def components(mesh: TriangleMesh) -> Indices:
    """A label for each face. Faces that share an edge have the same, but closed parts that touch do not."""
    edges, count = _edges(mesh)[0], len(mesh.faces)
    faces, nodes = np.arange(len(edges)) // 3, count + edges.max() + 1
    is_plain = np.bincount(edges)[edges] == 2
    patches = _labels(faces[is_plain], count + edges[is_plain], nodes)[:count]
    links = is_plain | ~_is_closed(patches, mesh.area_normals)[patches[faces]]
    return np.unique(_labels(faces[links], count + edges[links], nodes)[:count], return_inverse=True)[1]


def _is_closed(patches: Indices, area_normals: Array) -> Mask:
    """For each label in `patches`. The normals of a closed surface cancel."""
    openings = np.linalg.norm([np.bincount(patches, axis) for axis in area_normals.T], axis=0)
    return np.asarray(openings <= _CLOSED * np.bincount(patches, np.linalg.norm(area_normals, axis=1)))


def oriented(mesh: TriangleMesh) -> TriangleMesh:
    """With every face wound like its neighbours, and closed surfaces facing outwards."""
    edges, ascends = _edges(mesh)
    order = np.argsort(edges, kind="stable")
    is_pair = (np.diff(edges[order]) == 0) & (np.bincount(edges)[edges[order][1:]] == 2)
    first, second, count = order[:-1][is_pair], order[1:][is_pair], len(mesh.faces)
    # Each face is two nodes, as it is and flipped. Neighbours agree if they run their edge in opposite ways.
    starts, ends = first // 3, second // 3 + count * (ascends[first] == ascends[second])
    labels = _labels(
        np.append(starts, starts + count), np.append(ends, (ends + count) % (2 * count)), 2 * count
    )
    patch, signs = (
        np.minimum(labels[:count], labels[count:]),
        np.where(labels[count:] < labels[:count], -1, 1),
    )
    areas = np.linalg.norm(mesh.area_normals, axis=1)
    normals, corners = mesh.area_normals * signs[:, None], mesh.vertices[mesh.faces[:, 0]]
    volumes = np.bincount(patch, ((corners - corners.mean(axis=0)) * normals).sum(axis=1))
    is_closed = _is_closed(patch, normals)
    is_flipped = signs * np.where(is_closed, volumes, np.bincount(patch, signs * areas))[patch] < 0
    return replace(mesh, faces=np.where(is_flipped[:, None], mesh.faces[:, ::-1], mesh.faces))


def _edges(mesh: TriangleMesh) -> tuple[Indices, Mask]:
    """For each side of each face: the number of its edge, and the way in which it runs along that."""
    edges = _numbered(mesh.faces.astype(np.intp))[0]
    # Only vertices on a border are welded, so that closed parts which touch stay apart.
    is_loose = np.zeros(len(mesh.vertices), bool)
    is_loose[mesh.faces.ravel()[np.bincount(edges)[edges] == 1]] = True
    cells = np.rint(mesh.vertices / (_WELD * np.ptp(mesh.vertices, axis=0).max())).astype(np.int64)
    welded = len(cells) + np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    return _numbered(np.where(is_loose, welded, np.arange(len(cells)))[mesh.faces])


def _numbered(faces: Indices) -> tuple[Indices, Mask]:
    starts, ends = faces.ravel(), np.roll(faces, -1, axis=1).ravel()
    keys = np.minimum(starts, ends) * (faces.max() + 1) + np.maximum(starts, ends)
    return np.unique(keys, return_inverse=True)[1], starts < ends


def _labels(starts: Indices, ends: Indices, nodes: int) -> Indices:
    links = coo_array((np.ones(len(starts)), (starts, ends)), (nodes, nodes))
    return np.asarray(connected_components(links, directed=False)[1], np.intp)
