"""The shapes, masses and joints of a compiled model, loaded into PyBullet by way of URDF."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array, rotation_from_quaternion, rotation_z, transform
from caprig.robot.model.spec import FINGERS, WORLD
from caprig.robot.objects.containers import WALL
from caprig.sim.engines.bullet_client import Client

_GEOM = mujoco.mjtGeom
_SAME = np.eye(4)
_FLOOR_SLAB = (30.0, 30.0, 1.0)
_PAD_TILES = (1, 1, 4)
_MARGIN = 0.0009
"""Bullet grows each hull by a millimetre, and that cannot be changed within a compound shape."""


def load_tree(client: Client, model: Any, root: int, geoms: list[int] | None = None) -> int:
    """The body `root` with all that hangs on it, or only some `geoms` of it. Links are named by body id."""
    bodies = [root] if geoms else np.flatnonzero(model.body_rootid == root).tolist()
    is_loose = bool(model.body_dofnum[root])
    with TemporaryDirectory(prefix="caprig-") as folder:
        robot = Element("robot", name="tree")
        for body in bodies:
            link = SubElement(robot, "link", name=str(body))
            _add_inertia(link, model, body)
            for geom in geoms or np.flatnonzero(model.geom_bodyid == body).tolist():
                _add_collisions(link, model, geom, Path(folder))
            if body != root:
                _add_joint(robot, model, body)
        # Bullet's reader cuts long lines in two.
        indent(robot)
        ElementTree(robot).write(path := Path(folder, "tree.urdf"))
        flags = (
            client.URDF_USE_INERTIA_FROM_FILE
            | client.URDF_USE_IMPLICIT_CYLINDER
            | client.URDF_IGNORE_VISUAL_SHAPES
            | client.URDF_USE_SELF_COLLISION
        )
        xyzw = np.roll(model.body_quat[root], -1)
        tree: int = client.loadURDF(
            str(path),
            model.body_pos[root],
            xyzw,
            useMaximalCoordinates=len(bodies) == 1 and not is_loose,
            useFixedBase=not is_loose,
            flags=flags,
        )
    for link_index in range(-1, len(bodies) - 1):
        client.changeDynamics(tree, link_index, lateralFriction=1.0)
    client.changeDynamics(tree, -1, linearDamping=0.0, angularDamping=0.0)
    return tree


def link_indices(client: Client, tree: int) -> dict[int, int]:
    """PyBullet's index for the id of each of the model's bodies in the tree."""
    names = [client.getBodyInfo(tree)[0]]
    names += [client.getJointInfo(tree, index)[12] for index in range(client.getNumJoints(tree))]
    return {int(name): index for index, name in enumerate(names, start=-1)}


def _add_inertia(link: Element, model: Any, body: int) -> None:
    inertial = SubElement(link, "inertial")
    _add_origin(inertial, _pose(model.body_ipos[body], model.body_iquat[body]))
    SubElement(inertial, "mass", value=_text(model.body_mass[body]))
    xx, yy, zz = map(_text, model.body_inertia[body])
    SubElement(inertial, "inertia", ixx=xx, iyy=yy, izz=zz, ixy="0", ixz="0", iyz="0")


def _add_collisions(link: Element, model: Any, geom: int, folder: Path) -> None:
    kind, size = _GEOM(model.geom_type[geom]), model.geom_size[geom]
    T_link_geom = _pose(model.geom_pos[geom], model.geom_quat[geom])

    def add(tag: str, T_geom_shape: Array = _SAME, **attributes: str) -> None:
        collision = SubElement(link, "collision")
        _add_origin(collision, T_link_geom @ T_geom_shape)
        SubElement(SubElement(collision, "geometry"), tag, attributes)

    body = model.geom_bodyid[geom]
    if kind == _GEOM.mjGEOM_PLANE:
        add("box", transform((0, 0, -_FLOOR_SLAB[2] / 2)), size=_text(*_FLOOR_SLAB))
    elif model.geom(geom).name in FINGERS:
        # Each tile makes its own contact with a cylinder, which would pivot on just one.
        tile = 2 * size / _PAD_TILES
        for place in np.ndindex(_PAD_TILES):
            add("box", transform(tile * np.add(place, 0.5) - size), size=_text(*tile))
    elif kind == _GEOM.mjGEOM_BOX:
        add("box", size=_text(*2 * size))
    elif kind == _GEOM.mjGEOM_SPHERE:
        add("sphere", radius=_text(size[0]))
    elif kind == _GEOM.mjGEOM_MESH:
        _write_mesh(
            path := folder / f"{geom}.obj", model, model.geom_dataid[geom], model.geom_contype[geom] == WORLD
        )
        add("mesh", filename=path.name)
    elif model.geom_contype[geom] == WORLD and model.body_geomnum[body] > 1:
        # A bowl's floor. Bullet finds one contact at a time with a cylinder, so things on it never stop
        # rocking. Four boxes make an octagon that reaches the inside of the wall.
        across = 2 * (size[0] - WALL)
        strip = _text(across, across * math.tan(math.pi / 8), 2 * size[1])
        for quarter in range(4):
            add("box", transform(rotation=rotation_z(quarter * math.pi / 4)), size=strip)
    else:
        tag = "capsule" if kind == _GEOM.mjGEOM_CAPSULE else "cylinder"
        add(tag, radius=_text(size[0]), length=_text(2 * size[1]))


def _write_mesh(path: Path, model: Any, mesh: int, is_object: bool) -> None:
    """Both engines collide with a mesh's convex hull."""
    from scipy.spatial import ConvexHull, HalfspaceIntersection

    from caprig.robot.assets.decomposition import simplified

    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    if is_object:
        planes, centre = ConvexHull(vertices).equations, vertices.mean(axis=0, dtype=float)
        room = -(planes[:, :3] @ centre + planes[:, 3]).max()
        planes[:, 3] += min(_MARGIN, 0.8 * room)
        vertices = HalfspaceIntersection(planes, centre, qhull_options="QJ").intersections
        vertices = simplified(vertices)
    hull = ConvexHull(vertices[ConvexHull(vertices).vertices])
    lines = [f"v {_text(*vertex)}\n" for vertex in hull.points]
    path.write_text("".join(lines + [f"f {a} {b} {c}\n" for a, b, c in hull.simplices + 1]))


def _add_joint(robot: Element, model: Any, body: int) -> None:
    joint = SubElement(robot, "joint", name=f"to {body}", type="fixed")
    SubElement(joint, "parent", link=str(model.body_parentid[body]))
    SubElement(joint, "child", link=str(body))
    _add_origin(joint, _pose(model.body_pos[body], model.body_quat[body]))
    if (index := model.body_jntadr[body]) < 0:
        return
    turning = "revolute" if model.jnt_limited[index] else "continuous"
    joint.set("type", "prismatic" if model.jnt_type[index] == mujoco.mjtJoint.mjJNT_SLIDE else turning)
    SubElement(joint, "axis", xyz=_text(*model.jnt_axis[index]))
    if model.jnt_limited[index]:
        lower, upper = map(_text, model.jnt_range[index] - model.qpos0[model.jnt_qposadr[index]])
        SubElement(joint, "limit", lower=lower, upper=upper, effort="0", velocity="0")


def _pose(position: Array, wxyz: Array) -> Array:
    return transform(position, rotation_from_quaternion(np.roll(wxyz, -1)))


def _add_origin(parent: Element, T: Array) -> None:
    # Roll is found after yaw is taken out, so that the two agree even at a pitch of 90 degrees.
    yaw = math.atan2(T[1, 0], T[0, 0])
    R = rotation_z(-yaw) @ T[:3, :3]
    rpy = math.atan2(-R[1, 2], R[1, 1]), math.atan2(-R[2, 0], R[0, 0]), yaw
    SubElement(parent, "origin", xyz=_text(*T[:3, 3]), rpy=_text(*rpy))


def _text(*values: float) -> str:
    return " ".join(repr(float(value)) for value in values)
