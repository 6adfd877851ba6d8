"""MuJoCo as a world's engine."""

import math
from typing import Any

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array, wxyz
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import ARM, FINGERS, GRIPPER, TABLE
from caprig.sim.engines.dynamics import TOUCH, Touch
from caprig.sim.engines.physics import body_name
from caprig.sim.engines.table import STAND_IN, TableEdges
from caprig.sim.scene.layout import Layout


class MujocoDynamics:
    def __init__(self, cell: Cell, model: Any, layout: Layout, start: Array) -> None:
        """`start` holds the positions of the arm's joints and of the two fingers."""
        self.model, self.data = model, mujoco.MjData(model)
        count = len(start) - 2
        self._joints, self._fingers = slice(count), slice(count, count + 2)
        self._damping = -model.actuator_biasprm[self._joints, 2]
        self._lead = self._damping / model.actuator_gainprm[self._joints, 0]
        self._effort_limits = model.actuator_forcerange[self._joints, 1].copy()
        self._velocities_before_step = np.zeros(count)
        self._bodies = [model.body(body_name(index)).id for index in range(len(layout.bodies))]
        loose = (pair for pair in zip(self._bodies, layout.bodies, strict=True) if not pair[1].fixed)
        self._edges = TableEdges(
            model, {own: math.hypot(*body.solid.size) / 2 for own, body in loose}, cell.base_height < 0
        )
        self._friction = model.geom_friction.copy()
        self._untouched: set[str] = set()
        """Props that are in the cell, and that the arm has not met."""
        self.data.qpos[: len(start)] = self.data.ctrl[:] = start

    def step(self, positions: Array, velocities: Array) -> None:
        # The actuators damp towards rest, so they aim ahead by as much as cancels that drag.
        aims = positions + self._lead * velocities
        control, now = self.data.ctrl[self._joints], self.data.qvel[self._joints]
        self._edges.watch(self.data.qpos)
        for aim in aims:
            control[:], self._velocities_before_step[:] = aim, now
            mujoco.mj_step(self.model, self.data)
            if self._untouched:
                self._untouched = {name for name in self._untouched if not self._meets_arm(name)}

    def aim_fingers(self, width: float, force: float) -> None:
        self.model.actuator_forcerange[self._fingers] = (-force, force)
        self.data.ctrl[self._fingers] = width / 2

    def positions(self) -> Array:
        return np.array(self.data.qpos)

    def velocities(self) -> Array:
        return np.array(self.data.qvel[: self._fingers.stop])

    def efforts(self) -> Array:
        data, joints = self.data, self._joints
        # The integrator applies a servo's damping at the velocity that ends the step, not the one it reports.
        damping = self._damping * (data.qvel[joints] - self._velocities_before_step)
        limits = self._effort_limits
        applied = np.minimum(np.maximum(data.actuator_force[joints] - damping, -limits), limits)
        efforts: Array = applied + data.qfrc_gravcomp[joints]
        return efforts

    def give_way(self) -> None:
        """Its servos are springs, which always do."""

    def twist(self, body: int) -> Array:
        twist = np.zeros(6)
        mujoco.mj_objectVelocity(
            self.model, self.data, mujoco.mjtObj.mjOBJ_XBODY, self._bodies[body], twist, 0
        )
        return np.roll(twist, 3)

    def touches(self, ticks_ago: int, posed: Any) -> list[Touch]:
        # The live data lists no contacts between sleeping bodies.
        model, margins = self.model, self.model.geom_margin.copy()
        model.geom_margin[:] = TOUCH
        mujoco.mj_collision(model, posed)
        model.geom_margin[:] = margins
        indices = {body: index for index, body in enumerate(self._bodies)}
        named = {model.geom(name).id: name for name in (TABLE, *FINGERS)} | {model.geom(STAND_IN).id: TABLE}
        touches = []
        for geoms, rise in zip(posed.contact.geom.tolist(), posed.contact.frame[:, 2].tolist(), strict=True):
            first, second = (indices.get(model.geom_bodyid[geom], named.get(geom, "")) for geom in geoms)
            touches += Touch.between(second, first, rise)
        return touches

    def forget(self, kept: int) -> None:
        """It keeps nothing of the past."""

    def push(self, body: int, force: Array, torque: Array) -> None:
        self.data.xfrc_applied[self._bodies[body]] = *force, *torque

    def set_slippery(self, body: int, slippery: bool) -> None:
        model = self.model
        geoms = [
            *np.flatnonzero(model.geom_bodyid == self._bodies[body]),
            *(model.geom(f).id for f in FINGERS),
        ]
        model.geom_friction[geoms] = 1e-4 if slippery else self._friction[geoms]

    def move_prop(self, name: str, T_base_prop: Array) -> None:
        self._untouched.add(name)
        prop = self.model.body(name).mocapid[0]
        self.data.mocap_pos[prop], self.data.mocap_quat[prop] = T_base_prop[:3, 3], wxyz(T_base_prop[:3, :3])

    def arm_has_met(self, prop: str) -> bool:
        return prop not in self._untouched

    def _meets_arm(self, name: str) -> bool:
        pairs = self.data.contact.geom
        met = pairs[(pairs == self.model.geom(name).id).any(axis=1)]
        return bool((self.model.geom_contype[met] & (ARM | GRIPPER)).any())
