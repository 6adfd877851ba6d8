"""The MuJoCo model of a cell with a layout in it: servos, friction and loose objects."""

from itertools import combinations
from typing import Any

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import invert, transform, wxyz
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import (
    FINGERS,
    FRICTION_SPREAD,
    PALM,
    SURROUNDINGS,
    TABLE,
    WORLD,
    add_solid,
    cell_spec,
    compile_spec,
    effort_limits,
    joint_friction,
    servo_gains,
)
from caprig.robot.motion.kinematics import kinematic_model
from caprig.robot.objects.mesh_model import MeshModel
from caprig.robot.objects.parts import rgb_of
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.sim.engines.table import add_table
from caprig.sim.scene.draws import generator
from caprig.sim.scene.layout import Body, Layout

TIMESTEP = 0.005
OBSTACLE, INTRUDER = "obstacle", "intruder"
INTRUDER_SIZE = (0.18, 0.09, 0.03)
FINGER_STIFFNESS, FINGER_DAMPING = 10_000.0, 60.0
_CONTACT = {"solref": (2 * TIMESTEP, 1.0), "solimp": (0.95, 0.99, 0.001, 0.5, 2.0)}
_LINK_MASS = 1.0
_LIGHT, _AS_HARD_AS = 0.01, 0.04
"""A body under the first mass gets contacts as hard as one of the second has."""
_PAD_TORSION = 0.005
_HARD = (0.99, 0.999, 0.001, 0.5, 2.0)
_STICKING = (0.999, 0.999, 0.001, 0.5, 2.0)


def body_name(index: int) -> str:
    """Users' names stay out of the model, where they could clash with the arm's."""
    return f"object {index}"


def may_roll(solid: Solid) -> bool:
    """Such an object gets rolling friction, since real balls and cans lose energy as they roll."""
    model = solid.model
    return isinstance(model, MeshModel) or (model.round_axes > 0 and model.interior is None)


def build_model(cell: Cell, layout: Layout) -> Any:
    spec = cell_spec(cell)
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # The default pyramidal cone lets a grasp creep.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    for geom in spec.geoms:
        geom.rgba = (0.6, 0.62, 0.66, 1) if geom.contype == WORLD else (0.92, 0.92, 0.93, 1)
        # A contact takes the larger friction of its two geoms, which should be the object's.
        geom.friction = (0.05, 0.0, 0.0)
        geom.solref, geom.solimp = _CONTACT["solref"], _CONTACT["solimp"]
    spec.geom(TABLE).rgba = (0.78, 0.75, 0.70, 1)
    spec.geom(PALM).rgba = (0.8, 0.8, 0.82, 1)
    add_table(spec, layout.table_area(cell))
    _add_servos(spec, cell, layout.seed)
    for index, body in enumerate(layout.bodies):
        _add_body(spec, holder := _holder(spec, layout, index), body)
        if body.mass < _LIGHT and not body.linkage:
            _harden(holder, body.mass / _AS_HARD_AS)
    for first, second in combinations(range(len(layout.bodies)), 2):
        a, b = layout.bodies[first].linkage, layout.bodies[second].linkage
        # Links are drawn to touch, and their collision shapes would jam.
        if a and b and a.whole == b.whole:
            spec.add_exclude(bodyname1=body_name(first), bodyname2=body_name(second))
    _add_props(spec)
    return compile_spec(spec)


def _add_props(spec: Any) -> None:
    """What faults bring in, parked out of the way. The camera does not see the obstacle's geom group."""
    for name, size, group in ((OBSTACLE, (0.04, 0.04, 0.04), 3), (INTRUDER, INTRUDER_SIZE, 0)):
        prop = spec.worldbody.add_body(name=name, mocap=True, pos=(-5, 0, 1))
        box = Solid(Box(size), np.eye(4))
        add_solid(prop, box, name=name, group=group, rgba=(0.8, 0.58, 0.45, 1), **SURROUNDINGS, **_CONTACT)


def _add_servos(spec: Any, cell: Cell, seed: int) -> None:
    for link in spec.bodies[1:]:
        link.gravcomp = 1.0
    own, count = kinematic_model(cell), len(cell.arm.joints)
    # The monitors know only the profile's friction, unless the cell's has been measured.
    spread = 0.0 if cell.dynamics else FRICTION_SPREAD
    frictions = joint_friction(cell.arm, own) * (
        1 + generator(seed, "friction").uniform(-spread, spread, count)
    )
    servos = zip(*servo_gains(cell.arm, own), effort_limits(own)[:count], strict=True)
    for name, friction, servo in zip(cell.arm.joints, frictions, servos, strict=True):
        joint = spec.joint(name)
        joint.frictionloss, joint.solimp_friction = friction, _STICKING
        _add_servo(spec, name, *servo)
    for name in FINGERS:
        # The drive's gearing, which also keeps a force-limited finger from slamming shut.
        spec.joint(name).armature = 1.0
        spec.joint(name).damping[0] = FINGER_DAMPING
        pad = spec.geom(name)
        pad.rgba, pad.condim, pad.friction = (0.2, 0.2, 0.22, 1), 4, (0.05, _PAD_TORSION, 0.0)
        _add_servo(spec, name, FINGER_STIFFNESS, 0.0, cell.arm.gripper.force)
    coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=FINGERS[0], name2=FINGERS[1])
    coupling.data[:5] = (0, 1, 0, 0, 0)
    coupling.solref, coupling.solimp = _CONTACT["solref"], _CONTACT["solimp"]


def _add_servo(spec: Any, joint: str, stiffness: float, damping: float, effort: float) -> None:
    servo = spec.add_actuator(target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=(-effort, effort))
    servo.set_to_position(kp=stiffness, kv=damping)
    servo.forcelimited = True


def _holder(spec: Any, layout: Layout, index: int) -> Any:
    """A body with the solid's frame. A link's hangs on a pivot, which has the joint at its origin."""
    body, name = layout.bodies[index], body_name(index)
    solid, linkage = body.solid, body.linkage
    if not (linkage and (joint := linkage.link.joint)):
        holder = spec.worldbody.add_body(name=name, pos=solid.position, quat=wxyz(solid.rotation))
        if not body.fixed:
            holder.add_freejoint()
        return holder
    parent = index - linkage.index + linkage.link.parent
    T = invert(layout.bodies[parent].solid.T_base_solid) @ solid.T_base_solid @ transform(joint.anchor)
    pivot = spec.body(body_name(parent)).add_body(pos=T[:3, 3], quat=wxyz(T[:3, :3]), explicitinertial=True)
    pivot.mass, pivot.inertia, pivot.ipos = 0.001, (1e-7, 1e-7, 1e-7), (0, 0, 0)
    kind = mujoco.mjtJoint.mjJNT_HINGE if joint.is_hinge else mujoco.mjtJoint.mjJNT_SLIDE
    own = pivot.add_joint(name=name, type=kind, axis=joint.axis, range=joint.limits, ref=linkage.value)
    own.frictionloss, own.springref = body.resistance * joint.lever or joint.friction, joint.rest
    own.damping[0], own.stiffness[0] = joint.damping, joint.stiffness
    # A light link would creep through MuJoCo's soft friction and stops.
    own.armature = _LINK_MASS * joint.lever**2
    own.solref_limit = own.solref_friction = _CONTACT["solref"]
    own.solimp_limit = own.solimp_friction = _HARD
    return pivot.add_body(name=name, pos=np.negative(joint.anchor))


def _add_body(spec: Any, holder: Any, body: Body) -> None:
    solid = body.solid
    options = {
        **_CONTACT,
        **SURROUNDINGS,
        "rgba": (*rgb_of(body.color), 1),
        "friction": (body.friction, 0.002, 0.0004),
        "condim": 6 if may_roll(solid) and not body.linkage else 3,
    }
    if isinstance(solid.model, MeshModel):
        _add_hulls(spec, holder, solid.model, body.mass, options)
        return
    parts = solid.convex_parts()
    volumes = np.array([np.prod(part.size) for part in parts])
    for part, share in zip(parts, volumes / volumes.sum(), strict=True):
        add_solid(holder, part, mass=body.mass * share, **options)


def _harden(holder: Any, share: float) -> None:
    """MuJoCo's contacts soften with a body's lightness, so the fingers would sink into it and stick."""
    for geom in holder.geoms:
        geom.solimp[:2] = 1 - share * (1 - geom.solimp[:2])
        # With priority its contacts take all from it, so it brings the pads' torsion along.
        geom.priority, geom.condim, geom.friction[1] = 1, max(geom.condim, 4), _PAD_TORSION


def _add_hulls(spec: Any, holder: Any, model: MeshModel, mass: float, options: dict[str, Any]) -> None:
    density = mass / model.volume
    for index, hull in enumerate(model.hull_meshes):
        name = f"{holder.name} hull {index}"
        spec.add_mesh(name=name, uservert=hull.vertices.ravel(), userface=hull.faces.ravel())
        holder.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, density=density, **options)
