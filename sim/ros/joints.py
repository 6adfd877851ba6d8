"""The drivers' joint states and speed slider."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.ros.messages import stamp_of
from caprig.sim.drivers.quirks import Conditions, Quirks

_AMPERES_PER_NEWTON_METRE = 0.09

_Row = tuple[str, float, float, float]


class JointPublisher:
    def __init__(self, node: Any, cell: Cell, quirks: Quirks, conditions: Conditions) -> None:
        self._names, self._drivers, self._quirks, self._conditions = (
            cell.joint_names,
            cell.live,
            quirks,
            conditions,
        )
        topics = {*cell.live.joint_states, *cell.live.gripper_states}
        self._publishers = {topic: node.create_publisher(JointState, topic, 10) for topic in topics}
        slider = cell.live.speed_slider
        self._slider = node.create_publisher(Float64, slider, 10) if slider else None
        self._rng, self._gripper_due = np.random.default_rng(0), 0.0

    def publish(self, state: State, time: float, scaling: float) -> None:
        drivers, order = self._drivers, self._conditions.joint_order
        if self._slider:
            self._slider.publish(Float64(data=100.0 * scaling))
        if self._conditions.fault == "freeze-joints":
            return
        assert state.efforts is not None
        efforts = state.efforts * (_AMPERES_PER_NEWTON_METRE if self._quirks.efforts == "current" else 1.0)
        rows = list(
            zip(
                self._names,
                state.positions.tolist(),
                state.velocities.tolist(),
                efforts.tolist(),
                strict=True,
            )
        )
        fingers = (drivers.gripper.joint, drivers.gripper.position_for(state.width), 0.0, 0.0)
        if not drivers.gripper.joint_states:
            rows.append(fingers)
        elif time >= self._gripper_due:
            self._gripper_due = time + 0.9 / (self._quirks.gripper_rate or 50.0)
            self._send(drivers.gripper.joint_states, [fingers], time)
        if order != "plain":
            rows = [rows[index] for index in self._rng.permutation(len(rows))]
        parts = max(len(drivers.joint_states), 3 if order == "split" else 1)
        for part in range(parts):
            self._send(drivers.joint_states[part % len(drivers.joint_states)], rows[part::parts], time)

    def _send(self, topic: str, rows: list[_Row], time: float) -> None:
        if rows:
            names, positions, velocities, efforts = map(list, zip(*rows, strict=True))
            message = JointState(name=names, position=positions, velocity=velocities, effort=efforts)
            message.header.stamp = stamp_of(time)
            self._publishers[topic].publish(message)
