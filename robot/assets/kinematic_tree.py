"""Which bodies of a compiled MJCF or URDF file move together, and by what joint."""

import math
from collections.abc import Set
from pathlib import Path
from typing import Any, NamedTuple

import mujoco

from caprig.robot.assets.mesh_reader import AssetError
from caprig.robot.geometry.transforms import vec2, vec3
from caprig.robot.objects.joints import Joint

_HINGE = int(mujoco.mjtJoint.mjJNT_HINGE)
SCALAR_JOINTS = (_HINGE, int(mujoco.mjtJoint.mjJNT_SLIDE))
MAX_JOINTS = 16


class Group(NamedTuple):
    name: str
    bodies: list[int]
    parent: int
    joint: Joint | None


def joint_name(model: Any, joint: int) -> str:
    return str(model.joint(joint).name or f"joint {joint}")


def moving_joints(model: Any, path: Path) -> dict[int, int]:
    """Each body's first hinge or slide that has any travel."""
    joints: dict[int, int] = {}
    for joint in (j for j in range(model.njnt) if model.jnt_type[j] in SCALAR_JOINTS):
        if not model.jnt_limited[joint] and model.jnt_type[joint] != _HINGE:
            raise AssetError(f"{path}: the slide {joint_name(model, joint)!r} has no limits. Give its range")
        joints.setdefault(int(model.jnt_bodyid[joint]), joint)
    if len(joints) > MAX_JOINTS:
        raise AssetError(f"{path} has {len(joints)} joints, and an object may have {MAX_JOINTS}")
    return joints


def grouped(model: Any, data: Any, joints: dict[int, int], shaped: Set[int]) -> list[Group]:
    """None if it is rigid. A link needs a body that is `shaped`, so the joint of one without is held."""
    while True:
        groups, owners = [Group("base", [0], -1, None)], {0: 0}
        for body in range(1, model.nbody):
            owners[body] = parent = owners[model.body_parentid[body]]
            if body in joints:
                joint, owners[body] = _joint(model, data, joints[body]), len(groups)
                groups.append(Group(model.body(body).name or joint.name, [], parent, joint))
            groups[owners[body]].bodies.append(body)
        empty = next((group for group in groups if not shaped & set(group.bodies)), None)
        if empty is None or len(groups) == 1:
            return groups if len(groups) > 1 else []
        # Where nothing stands still, the first link that moves is taken to.
        held = (empty if empty.joint else groups[1]).bodies[0]
        joints = {body: joint for body, joint in joints.items() if body != held}


def _joint(model: Any, data: Any, joint: int) -> Joint:
    """A hinge without limits goes half a turn each way."""
    dof = model.jnt_dofadr[joint]
    return Joint(
        joint_name(model, joint),
        bool(model.jnt_type[joint] == _HINGE),
        vec3(data.xaxis[joint]),
        vec3(data.xanchor[joint]),
        vec2(model.jnt_range[joint]) if model.jnt_limited[joint] else (-math.pi, math.pi),
        friction=float(model.dof_frictionloss[dof]),
        damping=float(model.dof_damping[dof]),
        stiffness=float(model.jnt_stiffness[joint]),
        rest=float(model.qpos_spring[model.jnt_qposadr[joint]]),
    )
