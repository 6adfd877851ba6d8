"""Mesh files, read by MuJoCo."""

from functools import cache
from pathlib import Path

import mujoco

from caprig.robot.geometry import Array, rotation_from_quaternion


@cache
def mesh_bounds(file: Path) -> tuple[Array, Array]:
    """The lowest and highest corner of an STL or OBJ mesh, in the file's own frame."""
    spec = mujoco.MjSpec()
    spec.add_mesh(name="mesh", file=str(file))
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="mesh")
    try:
        model = spec.compile()
    except ValueError as error:
        cause = str(error).strip().splitlines()[0].removeprefix("Error: ")
        raise ValueError(f"{file} is not an STL or OBJ mesh that MuJoCo reads ({cause})") from error
    # MuJoCo moves the vertices into their frame of inertia.
    rotation = rotation_from_quaternion(model.mesh_quat[0][[1, 2, 3, 0]])
    vertices = model.mesh_vert @ rotation.T + model.mesh_pos[0]
    return vertices.min(axis=0), vertices.max(axis=0)
