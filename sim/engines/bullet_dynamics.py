"""PyBullet as a world's engine. It takes shapes and masses from the model, and nothing else."""

from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from caprig.robot.geometry.transforms import Array, quaternion
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import FINGERS, PALM, TABLE
from caprig.robot.motion.efforts import SLIDING_SPEED, EffortModel
from caprig.robot.objects.joints import Joint
from caprig.sim.engines.bullet_bodies import link_indices, load_tree
from caprig.sim.engines.bullet_client import Client
from caprig.sim.engines.dynamics import TOUCH, Touch
from caprig.sim.engines.physics import (
    FINGER_STIFFNESS,
    INTRUDER,
    OBSTACLE,
    TIMESTEP,
    body_name,
    may_roll,
)
from caprig.sim.engines.table import STAND_IN
from caprig.sim.scene.layout import Layout

_GRAVITY = 9.81
_SOLVER = {
    "numSolverIterations": 50,
    "solverResidualThreshold": 1e-12,
    # Parts of a compound shape lose all their contacts once they are exactly apart.
    "contactSlop": 0.0002,
    "deterministicOverlappingPairs": 1,
    "enableFileCaching": 0,
}
_WITH_PIVOTS = {"minimumSolverIslandSize": 100_000, "numSolverIterations": 300}
"""Solved apart from its link's contacts, a pivot's friction shakes it. Solved roughly, it lets it creep."""
_PAD = {"spinningFriction": 0.005, "frictionAnchor": 1}
"""Without the anchor, an object creeps out of the grip."""
_ROLLING = {"rollingFriction": 0.0004, "spinningFriction": 0.002}
_LIMP = 0.02
"""The share of its effort with which a yielding joint holds still."""
_FINGER_GAIN = 0.5
_FREE_SPEED, _GRIPPING_SPEED = 0.15, 0.4
_MOST_FORCE_PER_MASS = 500.0
"""In N/kg. Bullet's solver builds a grip from nothing in each step, and more would sink into the object."""


class _Pivot(NamedTuple):
    tree: int
    link: int
    joint: Joint
    start: float
    """The value at which PyBullet's joint reads zero."""
    friction: float


class BulletDynamics:
    def __init__(self, cell: Cell, model: Any, layout: Layout, start: Array) -> None:
        """`start` holds the positions of the arm's joints and of the two fingers."""
        self._client = client = Client()
        self._layout, self._count = layout, len(start) - 2
        # The servo's own model of the arm. Bullet's inverse dynamics is wrong for links with turned inertias.
        self._is_soft, self._own = cell.arm.servo.control == "effort", EffortModel(cell, None)
        client.setGravity(0, 0, -_GRAVITY)
        client.setPhysicsEngineParameter(fixedTimeStep=TIMESTEP, **_SOLVER)
        self._load_arm(model, start)
        self._names: dict[tuple[int, int], int | str] = {
            (self._arm, link): name for link, name in zip(self._fingers, FINGERS, strict=True)
        }
        for geom in np.flatnonzero(model.geom_bodyid == 0).tolist():
            name = model.geom(geom).name
            if name != STAND_IN:
                self._names[load_tree(client, model, 0, [geom]), -1] = TABLE if name == TABLE else ""
        self._bodies: list[tuple[int, int]] = []
        """Each one's tree and link."""
        self._pivots: dict[int, _Pivot] = {}
        self._loose: dict[int, float] = {}
        """The mass of each tree that can move."""
        for index in range(len(layout.bodies)):
            self._load_body(model, index)
        if self._pivots:
            client.setPhysicsEngineParameter(**_WITH_PIVOTS)
        self._props = {name: load_tree(client, model, model.body(name).id) for name in (OBSTACLE, INTRUDER)}
        self._joints_now, self._gravity = self._read_joints(), self._own.at_rest(start[:-2])
        self._finger_aim, self._yielding = (0.0, 0.0), False
        self._untouched: set[str] = set()
        self._pushes: dict[int, tuple[Array, Array]] = {}
        self._contacts: list[tuple[tuple[int | str, int | str, float], ...]] = []
        self._accelerations: Array = np.zeros(self._count)

    def _load_body(self, model: Any, index: int) -> None:
        client, body, own = self._client, self._layout.bodies[index], model.body(body_name(index)).id
        if body.linkage and body.linkage.link.joint:
            tree, joint = self._bodies[-1][0], body.linkage.link.joint
            links = link_indices(client, tree)
            link, pivot = links[own], links[model.body_parentid[own]]
            friction = float(model.joint(body_name(index)).frictionloss[0])
            self._pivots[index] = _Pivot(tree, pivot, joint, body.linkage.value, friction)
            # A motor that tries to stand still with a limited force is dry friction.
            client.setJointMotorControl2(tree, pivot, client.VELOCITY_CONTROL, force=friction)
            for other in links.values():
                client.setCollisionFilterPair(tree, tree, link, other, False)
        else:
            tree, link = load_tree(client, model, own), -1
        self._bodies.append((tree, link))
        self._names[tree, link] = index
        rolling = _ROLLING if may_roll(body.solid) and not body.linkage else {}
        client.changeDynamics(tree, link, lateralFriction=body.friction, **rolling)
        if not body.fixed:
            self._loose[tree] = body.mass

    def _drive_pivots(self) -> None:
        """Springs and dampers, as motors, since a force would shake a light link."""
        client = self._client
        for tree, pivot, joint, start, friction in self._pivots.values():
            if joint.stiffness or joint.damping:
                position, speed = client.getJointState(tree, pivot)[:2]
                spring = joint.stiffness * (joint.rest - start - position)
                client.setJointMotorControl2(tree, pivot, client.TORQUE_CONTROL, force=spring)
                drag = friction + joint.damping * abs(speed)
                client.setJointMotorControl2(tree, pivot, client.VELOCITY_CONTROL, force=drag)

    def _load_arm(self, model: Any, start: Array) -> None:
        client, count = self._client, self._count
        self._arm = arm = load_tree(client, model, model.body(PALM).rootid[0])
        links = link_indices(client, arm)
        self._moving = [links[body] for body in model.jnt_bodyid[: count + 2]]
        self._joints, self._fingers = self._moving[:count], self._moving[count:]
        self._limits: Array = model.actuator_forcerange[:count, 1].copy()
        self._damping: Array = -model.actuator_biasprm[:count, 2]
        self._stiffness: Array = model.actuator_gainprm[:count, 0].copy()
        self._friction: Array = model.dof_frictionloss[:count].copy()
        self._spring = np.zeros(count)
        self._rotors: Array = model.dof_armature[:count].copy()
        for link, position in zip(self._moving, start, strict=True):
            client.resetJointState(arm, link, position)
        excluded = set(model.exclude_signature.tolist())
        for first, second in combinations(sorted(links), 2):
            if first << 16 | second in excluded:
                client.setCollisionFilterPair(arm, arm, links[first], links[second], False)
        for finger in self._fingers:
            client.changeDynamics(arm, finger, **_PAD)
        left, right = self._fingers
        gears = client.createConstraint(
            arm, left, arm, right, client.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
        )
        client.changeConstraint(gears, gearRatio=-1, erp=0.2, maxForce=1000)

    def step(self, positions: Array, velocities: Array) -> None:
        client, count = self._client, self._count
        drive = self._soft_drive() if self._is_soft else self._drive_rigidly
        for aim, speed in zip(positions, velocities, strict=True):
            here, before, _ = self._joints_now
            self._gravity = self._own.at_rest(here[:count])
            drive(aim - here[:count], speed, before[:count])
            self._drive_fingers(here[-2:].sum())
            self._drive_pivots()
            for tree, (force, torque) in self._pushes.items():
                centre = client.getBasePositionAndOrientation(tree)[0]
                client.applyExternalForce(tree, -1, force, centre, client.WORLD_FRAME)
                client.applyExternalTorque(tree, -1, torque, client.WORLD_FRAME)
            client.stepSimulation()
            self._joints_now = self._read_joints()
            if self._untouched:
                self._untouched = {name for name in self._untouched if not self._meets_arm(name)}
        self._accelerations = (self.velocities() - before)[:count] / TIMESTEP
        self._contacts.append(self._read_contacts())
        self._yielding = False

    def give_way(self) -> None:
        self._yielding = True

    def aim_fingers(self, width: float, force: float) -> None:
        self._finger_aim = width, force

    def _drive_rigidly(self, error: Array, speed: Array, velocities: Array) -> None:
        torques = self._limits
        if any(self._client.getContactPoints(self._arm, pivot.tree) for pivot in self._pivots.values()):
            # Joined to a hinge, a rigid arm would strain at any error. It gets only its spring's force.
            torques = np.minimum(torques, _LIMP * torques + self._stiffness * np.abs(error))
        if self._yielding:
            # Bullet's motors are rigid: held where they are, they would keep up whatever force they had.
            torques = np.minimum(torques, _LIMP * self._limits + self._damping * np.abs(velocities))
        self._apply(self._gravity, speed + error * self._stiffness / self._damping, torques)

    def _soft_drive(self) -> Callable[[Array, Array, Array], None]:
        """A spring and a damper. Motors that try to stand still with a limited force are the friction."""
        count = self._count
        mass = self._own.inertia(self._joints_now[0, :count]) - np.diag(self._rotors)
        # Implicit, or the damper would shake a light wrist.
        damping = mass @ np.linalg.solve(mass + TIMESTEP * np.diag(self._damping), np.diag(self._damping))

        def drive(error: Array, speed: Array, velocities: Array) -> None:
            torques = self._stiffness * error + damping @ (speed - velocities)
            self._spring = torques.clip(-self._limits, self._limits)
            self._apply(self._spring + self._gravity, np.zeros(count), self._friction)

        return drive

    def _apply(self, torques: Array, speeds: Array, most: Array) -> None:
        client, control = self._client, self._client.setJointMotorControlArray
        control(self._arm, self._joints, client.TORQUE_CONTROL, forces=torques.tolist())
        control(
            self._arm,
            self._joints,
            client.VELOCITY_CONTROL,
            targetVelocities=speeds.tolist(),
            forces=most.tolist(),
        )

    def _drive_fingers(self, opening: float) -> None:
        """On an object they are pressed with a force; elsewhere they go to a position."""
        client, (width, force) = self._client, self._finger_aim
        touched = [
            {point[2] for point in client.getContactPoints(self._arm, linkIndexA=finger) if point[8] < TOUCH}
            for finger in self._fingers
        ]
        past = (opening - width) / 2
        if past > 0 and (held := touched[0] & touched[1] & self._loose.keys()):
            mode, goal = client.VELOCITY_CONTROL, {"targetVelocity": -_GRIPPING_SPEED}
            force = min(
                force, FINGER_STIFFNESS * past, _MOST_FORCE_PER_MASS * max(self._loose[t] for t in held)
            )
        else:
            mode = client.POSITION_CONTROL
            goal = {"targetPosition": width / 2, "positionGain": _FINGER_GAIN, "maxVelocity": _FREE_SPEED}
        for finger in self._fingers:
            client.setJointMotorControl2(self._arm, finger, mode, force=force, **goal)

    def positions(self) -> Array:
        client, values = self._client, self._joints_now[0].tolist()
        for index, (tree, link) in enumerate(self._bodies):
            if pivot := self._pivots.get(index):
                values.append(pivot.start + client.getJointState(tree, pivot.link)[0])
            if link >= 0 or tree not in self._loose:
                continue
            # PyBullet tracks a body by its frame of inertia.
            T_body_inertia = client.getDynamicsInfo(tree, -1)[3:5]
            position, (x, y, z, w) = client.multiplyTransforms(
                *client.getBasePositionAndOrientation(tree), *client.invertTransform(*T_body_inertia)
            )
            values += *position, w, x, y, z
        return np.array(values)

    def velocities(self) -> Array:
        return np.array(self._joints_now[1])

    def efforts(self) -> Array:
        _, velocities, motors = self._joints_now[:, : self._count]
        # A rigid motor does not feel friction, and no joint here has a rotor, so their torques are added.
        own = self._spring if self._is_soft else motors + self._friction * np.tanh(velocities / SLIDING_SPEED)
        efforts: Array = own + self._gravity + self._rotors * self._accelerations
        return efforts

    def twist(self, body: int) -> Array:
        tree, link = self._bodies[body]
        if link >= 0:
            return np.ravel(self._client.getLinkState(tree, link, computeLinkVelocity=True)[6:])
        return np.ravel(self._client.getBaseVelocity(tree))

    def touches(self, ticks_ago: int, posed: Any) -> list[Touch]:
        return [touch for contact in self._contacts[-1 - ticks_ago] for touch in Touch.between(*contact)]

    def forget(self, kept: int) -> None:
        del self._contacts[:-kept]

    def push(self, body: int, force: Array, torque: Array) -> None:
        self._pushes[self._bodies[body][0]] = force, torque

    def set_slippery(self, body: int, slippery: bool) -> None:
        friction = 1e-4 if slippery else self._layout.bodies[body].friction
        tree, link = self._bodies[body]
        self._client.changeDynamics(tree, link, lateralFriction=friction)
        for finger in self._fingers:
            # This drops their contacts, which would keep the old friction.
            self._client.setCollisionFilterPair(self._arm, tree, finger, link, True)

    def move_prop(self, name: str, T_base_prop: Array) -> None:
        self._untouched.add(name)
        pose = T_base_prop[:3, 3], quaternion(T_base_prop[:3, :3])
        self._client.resetBasePositionAndOrientation(self._props[name], *pose)

    def arm_has_met(self, prop: str) -> bool:
        return prop not in self._untouched

    def _meets_arm(self, prop: str) -> bool:
        return any(point[9] > 0 for point in self._client.getContactPoints(self._arm, self._props[prop]))

    def _read_joints(self) -> Array:
        """(3, joints and fingers): positions, velocities and motor torques."""
        states = self._client.getJointStates(self._arm, self._moving)
        return np.array([(position, velocity, torque) for position, velocity, _, torque in states]).T

    def _read_contacts(self) -> tuple[tuple[int | str, int | str, float], ...]:
        names = self._names
        return tuple(
            {
                (names.get((a, link_a), ""), names.get((b, link_b), ""), round(normal[2], 2))
                for _, a, b, link_a, link_b, _, _, normal, distance, *_ in self._client.getContactPoints()
                if distance < TOUCH
            }
        )
