"""An arm's links as MuJoCo bodies."""

from typing import Any

import mujoco
import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import wxyz
from caprig.robot.model.chain import Chain
from caprig.robot.model.mesh_files import hull_vertices
from caprig.robot.model.urdf import Collision, Joint, Link

_ROTOR_INERTIA = 0.1
_LIGHTEST, _LEAST_INERTIA = 0.01, 1e-6
_TAKEN = ("world", "palm", "left finger", "right finger", "obstacle", "intruder")


def link_body(name: str) -> str:
    """A link's name in the model, where a few names are the cell's."""
    return f"{name} link" if name in _TAKEN else name


def add_links(spec: Any, chain: Chain) -> None:
    """A link without a mass weighs what its collision shapes would in water."""
    for link in chain.links:
        joint = link.joint
        body = (spec.body(link_body(joint.parent)) if joint else spec.worldbody).add_body(
            name=link_body(link.name)
        )
        shapes = [s for s in link.collisions if not s.mesh or len(hull_vertices(chain.mesh_file(s)))]
        reaches = [_add_collision(spec, body, chain, collision) for collision in shapes]
        moves = joint in chain.joints
        if joint:
            body.pos, body.quat = joint.T_parent_link[:3, 3], wxyz(joint.T_parent_link[:3, :3])
        if joint and moves:
            _add_joint(body, joint)
            if link.has_visual and not reaches:
                raise InputError(
                    f"The link {link.name!r} needs a <collision>, or nothing would keep it clear."
                )
        if link.mass > 0 or (moves and not reaches):
            _set_inertia(body, link, max(reaches, default=0.1))
    if not any(link.collisions for link in chain.links):
        raise InputError("The arm's URDF needs <collision> shapes, or nothing would keep its links clear.")


def _add_joint(body: Any, joint: Joint) -> None:
    hinge = body.add_joint(name=joint.name, axis=joint.axis, armature=_ROTOR_INERTIA)
    hinge.actfrcrange = (-joint.effort, joint.effort)
    if joint.kind == "revolute":
        hinge.range = joint.limits


def _add_collision(spec: Any, body: Any, chain: Chain, collision: Collision) -> float:
    """Returns how far it reaches from the link's origin, at most."""
    T, kind = collision.T_link_shape, getattr(mujoco.mjtGeom, f"mjGEOM_{collision.shape.upper()}")
    geom = body.add_geom(type=kind, pos=T[:3, 3], quat=wxyz(T[:3, :3]))
    if collision.mesh:
        vertices = hull_vertices(chain.mesh_file(collision)) * collision.size
        geom.meshname = f"hull {len(spec.meshes)}"
        spec.add_mesh(name=geom.meshname, uservert=vertices.ravel())
        return float(np.linalg.norm(T[:3, 3]) + np.linalg.norm(vertices, axis=1).max())
    halves = (
        collision.size / 2 if collision.shape == "box" else collision.size / (1, 2)[: len(collision.size)]
    )
    geom.size[: len(halves)] = halves
    return float(np.linalg.norm(T[:3, 3]) + halves.sum())


def _set_inertia(body: Any, link: Link, reach: float) -> None:
    """Moments that no body of this size can have are replaced with those of a ball."""
    mass = link.mass if link.mass > 0 else _LIGHTEST
    moments, axes = np.linalg.eigh(link.inertia)
    if moments[0] <= 0 or moments[0] + moments[1] < moments[2] or moments[2] > mass * (2 * reach) ** 2:
        moments, axes = np.full(3, 0.4 * mass * (reach / 2) ** 2), np.eye(3)
    body.explicitinertial, body.mass, body.ipos = True, mass, link.centre
    body.inertia, body.iquat = moments + _LEAST_INERTIA, wxyz(axes * np.sign(np.linalg.det(axes)))
