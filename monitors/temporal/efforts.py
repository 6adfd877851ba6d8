"""The effort monitor: torques that the arm's motion, its load and an expected contact do not explain."""

from collections.abc import Callable

import numpy as np

from caprig.monitors.temporal.signals import FLOORS, Reading
from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.compliance import GRAVITY
from caprig.robot.motion.efforts import EffortModel, Residual

Surroundings = Callable[[State], tuple[Array | None, float]]
"""The centre of what the hand holds, if anything, and the newtons that an expected contact may amount to."""

_LEVER = 0.02
"""How far from where it is expected a contact or a weight may act."""
_SWAYING = 0.15
"""The share of a load's weight that its inertia may add, in any direction."""
_NEGLIGIBLE = 0.02


def nothing_expected(_: State) -> tuple[None, float]:
    return None, 0.0


class EffortWatch:
    """Its score is a share of each joint's limit, or is scaled so that the floor is the cell's threshold."""

    def __init__(self, cell: Cell, first: State) -> None:
        self._names, self._heaviest = cell.arm.joints, GRAVITY * cell.payload.mass
        self._model = model = EffortModel(cell, cell.dynamics)
        self._residual, self._scales = Residual(model, first), model.limits
        self._tare = np.zeros(len(self._names))
        if cell.dynamics:
            self._scales = np.array(cell.dynamics.thresholds) / FLOORS["effort"]
        elif first.efforts is not None:
            # What friction cannot account for at rest is the sensors' own offset.
            surplus = first.efforts - model.at_rest(first.positions)
            self._tare = surplus - surplus.clip(-model.stiction, model.stiction)

    def restart(self, state: State) -> None:
        self._residual.restart(state)

    def read(self, state: State, surroundings: Surroundings = nothing_expected) -> Reading:
        torques, doubt = self._residual.update(state, self._tare)
        surplus = np.abs(torques) - doubt
        if (surplus / self._scales).max() > _NEGLIGIBLE:
            surplus = self._less_expected(state, torques, *surroundings(state)) - doubt
        joint = (surplus / self._scales).argmax()
        torque = max(float(surplus[joint]), 0.0)
        evidence = f"{self._names[joint]} bears {torque:.1f} Nm that the plan does not explain"
        return Reading("effort", torque / self._scales[joint], evidence)

    def _less_expected(self, state: State, torques: Array, load: Array | None, force: float) -> Array:
        levers = self._model.jacobian(state.positions, load)[:3]
        if load is not None:
            lifting = levers[2] / self._scales
            weight = np.clip((torques / self._scales) @ lifting / (lifting @ lifting), 0.0, self._heaviest)
            torques, force = torques - weight * levers[2], force + _SWAYING * weight
        return np.asarray(np.abs(torques) - force * (np.linalg.norm(levers, axis=0) + _LEVER))
