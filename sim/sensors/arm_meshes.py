"""The arm as its makers drew it, for the pictures that people see. The robot's cameras never use these."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from caprig.robot.assets.mesh_reader import AssetError, Sources, read_mesh
from caprig.robot.assets.patches import baked
from caprig.robot.errors import InputError
from caprig.robot.geometry.mesh import TriangleMesh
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
        urdf = Path(data.origin).parent / _IN_PYBULLET_DATA[urdf.name]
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
