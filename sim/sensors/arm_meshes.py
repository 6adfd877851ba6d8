"""The arm as its makers drew it, for the pictures that people see. The robot's cameras never use these."""

import hashlib
from collections import defaultdict
from dataclasses import asdict
from functools import lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from caprig.robot.assets.mesh_reader import AssetError, Sources, read_mesh
from caprig.robot.assets.patches import baked
from caprig.robot.errors import InputError
from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.io.array_cache import store_arrays, stored_arrays
from caprig.robot.io.folders import cache_folder
from caprig.robot.model.links import link_body
from caprig.robot.model.mesh_files import find_mesh
from caprig.robot.model.profile import ARMS
from caprig.robot.model.urdf import read_urdf

_IN_PYBULLET_DATA = {"panda.urdf": "franka_panda/panda.urdf", "xarm6.urdf": "xarm/xarm6_robot.urdf"}


@lru_cache(maxsize=4)
def arm_meshes(urdf: Path) -> dict[str, TriangleMesh]:
    """By body, in its frame. A link whose meshes cannot be read keeps its collision shapes."""
    data = find_spec("pybullet_data")
    if data and data.origin and urdf.parent == ARMS.resolve() and urdf.name in _IN_PYBULLET_DATA:
        return _installed(Path(data.origin).parent / _IN_PYBULLET_DATA[urdf.name])
    return _read(urdf)


def _installed(urdf: Path) -> dict[str, TriangleMesh]:
    """Reading them takes as long as several episodes, and nobody edits an installed package's files."""
    key = hashlib.sha256(repr((urdf, version("caprig"))).encode())
    path = cache_folder() / "arms" / f"{key.hexdigest()}.npz"
    if not (arrays := stored_arrays(path)):
        fields = ((body, *field) for body, mesh in _read(urdf).items() for field in asdict(mesh).items())
        arrays = {f"{name}.{body}": array for body, name, array in fields if array is not None}
        store_arrays(path, arrays)
    bodies: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for label, array in arrays.items():
        name, body = label.split(".", 1)
        bodies[body][name] = array
    return {body: TriangleMesh(**own) for body, own in bodies.items()}


def _read(urdf: Path) -> dict[str, TriangleMesh]:
    try:
        described, meshes = read_urdf(urdf), {}
    except InputError:
        return {}
    for link in (link for link in described.links.values() if link.visual_meshes):
        try:
            patches = [
                patch.moved(shape.T_link_shape @ np.diag([*shape.size, 1.0]))
                for shape in link.visual_meshes
                for patch in read_mesh(_file(shape.mesh, urdf, described.mesh_folder), Sources())
            ]
        except (AssetError, InputError):
            continue
        meshes[link_body(link.name)] = baked(patches)
    return meshes


def _file(name: str, urdf: Path, folder: str) -> Path:
    beside = urdf.parent / name.removeprefix("package://")
    return beside if beside.is_file() else find_mesh(name, urdf, folder, what="visual mesh")
