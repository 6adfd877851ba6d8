"""A cell as a MuJoCo specification. The planner, the gate and the simulator each compile their own."""

from typing import Any

import mujoco
import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, Vec3, rotation_from_rpy, wxyz
from caprig.robot.model.cell import Cell
from caprig.robot.model.links import add_links, link_body
from caprig.robot.model.profile import ArmProfile, Gripper
from caprig.robot.objects.solid import Solid

FINGERS = ("left finger", "right finger")
PALM, TOOL, TABLE = "palm", "tool", "table"

# Bits of contype and conaffinity: two geoms meet if the type of one is in the affinity of the other.
ARM, GRIPPER, WORLD = 1, 2, 4
SURROUNDINGS = {"contype": WORLD, "conaffinity": ARM | GRIPPER | WORLD}

DEFAULT_EFFORT = 100.0
FRICTION_SPREAD = 0.3
"""The share by which a joint's friction may differ from its profile's."""
_FRICTION_PER_EFFORT, _STIFFNESS_PER_EFFORT = 0.02, 60.0
_GEOM_TYPES = {
    "box": mujoco.mjtGeom.mjGEOM_BOX,
    "cylinder": mujoco.mjtGeom.mjGEOM_CYLINDER,
    "sphere": mujoco.mjtGeom.mjGEOM_SPHERE,
}


def cell_spec(cell: Cell) -> Any:
    """The arm, its gripper, the table and the fixed geometry. The two fingers' joints come last."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    add_links(spec, cell.arm.chain())
    spec.worldbody.first_body().pos = (0, 0, cell.base_height)
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = ARM, ARM | GRIPPER | WORLD
    _add_gripper(spec, cell.arm.gripper)
    if cell.wrist_camera:
        add_solid(
            spec.body(PALM), cell.wrist_camera.housing, mass=0.07, contype=GRIPPER, conaffinity=ARM | WORLD
        )
    _exclude_neighbours(spec)
    spec.worldbody.add_geom(name=TABLE, type=mujoco.mjtGeom.mjGEOM_PLANE, size=(3, 3, 1), **SURROUNDINGS)
    for box in cell.fixed:
        add_solid(spec.worldbody, box.solid, **SURROUNDINGS)
    return spec


def compile_spec(spec: Any) -> Any:
    try:
        return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo cannot build this cell and scene: {str(error).strip()}") from error


def effort_limits(model: Any) -> Array:
    """Each joint's, from the URDF."""
    return np.where(model.jnt_actfrcrange[:, 1] > 0, model.jnt_actfrcrange[:, 1], DEFAULT_EFFORT)


def joint_friction(arm: ArmProfile, model: Any) -> Array:
    """In Nm."""
    return np.array(arm.friction or _FRICTION_PER_EFFORT * effort_limits(model)[: len(arm.joints)])


def servo_gains(arm: ArmProfile, model: Any) -> tuple[Array, Array]:
    """Each joint's stiffness and damping."""
    limits = effort_limits(model)[: len(arm.joints)]
    stiffness = np.array(arm.servo.stiffness or _STIFFNESS_PER_EFFORT * limits)
    if arm.servo.damping:
        return stiffness, np.array(arm.servo.damping)
    data, inverse = mujoco.MjData(model), np.zeros((model.nv, model.nv))
    data.qpos[: len(limits)] = arm.home
    mujoco.mj_fwdPosition(model, data)
    mujoco.mj_solveM(model, data, inverse, np.eye(model.nv))
    return stiffness, 2 * np.sqrt(stiffness / inverse.diagonal()[: len(limits)])


def geom_shape(part: Solid) -> tuple[Any, Vec3]:
    """MuJoCo's type and size for a box, cylinder or sphere."""
    x, y, z = (extent / 2 for extent in part.size)
    return _GEOM_TYPES[part.shape], (x, z, 0.0) if part.shape == "cylinder" else (x, y, z)


def add_solid(body: Any, part: Solid, **options: Any) -> Any:
    """Add a box, cylinder or sphere, posed in the body's frame."""
    kind, size = geom_shape(part)
    return body.add_geom(type=kind, size=size, pos=part.position, quat=wxyz(part.rotation), **options)


def _add_gripper(spec: Any, gripper: Gripper) -> None:
    box = {"type": mujoco.mjtGeom.mjGEOM_BOX, "contype": GRIPPER, "conaffinity": ARM | WORLD}
    palm, finger = np.array(gripper.palm) / 2, np.array(gripper.finger) / 2
    hand = spec.body(link_body(gripper.link)).add_body(
        name=PALM, pos=gripper.position, quat=wxyz(rotation_from_rpy(gripper.rpy))
    )
    hand.add_geom(name=PALM, size=palm, pos=(0, 0, palm[2]), mass=0.9 * gripper.mass, **box)
    hand.add_site(name=TOOL, pos=(0, 0, gripper.tool_offset))
    for name, side in zip(FINGERS, (1, -1), strict=True):
        body = hand.add_body(name=name, pos=(0, side * finger[1], 2 * palm[2] + finger[2]))
        body.add_joint(
            name=name, type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, side, 0), range=(0, gripper.max_width / 2)
        )
        body.add_geom(name=name, size=finger, mass=0.05 * gripper.mass, **box)


def _exclude_neighbours(spec: Any) -> None:
    """Links up to two joints apart overlap by design. The gripper counts as one more link."""
    depths = {"world": 0}
    for body in spec.bodies[1:]:
        depths[body.name] = depths[body.parent.name] + (body.name == PALM or len(body.joints))
    links = list(depths)[1:]
    for index, first in enumerate(links):
        for second in links[index + 1 :]:
            if abs(depths[first] - depths[second]) <= 2:
                spec.add_exclude(bodyname1=first, bodyname2=second)
