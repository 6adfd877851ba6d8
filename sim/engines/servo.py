"""A simulated arm's servo, between the controller's command and the engine, and its torque sensors."""

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import servo_gains
from caprig.robot.motion.efforts import SLIDING_SPEED, EffortModel
from caprig.sim.scene.draws import generator
from caprig.sim.scene.layout import Layout

_NOISE_PERIOD = 997


class ServoLoop:
    def __init__(self, cell: Cell) -> None:
        model, servo = EffortModel(cell, None), cell.arm.servo
        stiffness, damping = servo_gains(cell.arm, model.model)
        self._speed_share = 1 - servo.lag * stiffness / damping
        self._against_friction = model.friction / damping * (servo.control == "position")

    def speeds(self, velocities: Array) -> Array:
        """What the dampers aim at, for a command with these velocities."""
        ahead = self._against_friction * np.tanh(velocities / SLIDING_SPEED)
        return np.asarray(self._speed_share * velocities + ahead)


class TorqueSensors:
    """In a cell whose dynamics were identified, they read as the real ones did."""

    def __init__(self, cell: Cell, layout: Layout) -> None:
        shape, self._gain = (_NOISE_PERIOD, len(cell.arm.joints)), layout.sensing.effort_gain
        self._noise = generator(layout.seed, "effort").normal(0, layout.sensing.effort_noise, shape)
        self._models = (EffortModel(cell, cell.dynamics), EffortModel(cell, None)) if cell.dynamics else None

    def read(self, tick: int, efforts: Array, motion: tuple[Array, Array, Array]) -> Array:
        """`motion` is the joints' positions, velocities and accelerations."""
        if self._models:
            efforts = efforts + self._models[0].efforts(*motion) - self._models[1].efforts(*motion)
        return np.asarray(efforts * self._gain + self._noise[tick % _NOISE_PERIOD])
