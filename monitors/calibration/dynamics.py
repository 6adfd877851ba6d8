"""Identifying an arm's friction and loads from readings of free motion, and the thresholds that follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import lsq_linear
from scipy.signal import lfilter

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.model.dynamics import IdentifiedDynamics
from caprig.robot.motion.efforts import EffortModel, Residual, sliding

_PERIOD = 0.018
"""Readings are thinned to the monitors' own rate."""
_LONGEST_GAP, _LEAST_SECONDS, _MOST_READINGS = 0.1, 4.0, 3000
_LEAST_SPEED, _LEAST_MOVING = 0.05, 0.5
"""Each joint must move this fast, for this many seconds, each way."""
_SPREADS = np.array([1.0, 0.5, 0.1, 0.5, 0.3, 0.02, 0.02, 0.02])
"""The likely errors of the profile's friction, damping, rotor and offset, and a link's mass and centre."""
_HAND_SPREADS = (3.0, 0.05, 0.05, 0.05)
_NOISE = 0.02
"""Of a torque, as a share of the joint's limit. It is generous, since errors last for many readings."""
_SMOOTHING = 0.3
_ROUNDS = 2
_MARGIN = 2.0
"""Thresholds are this many times the fit's worst error, since other motions fit less well."""
_LEAST_THRESHOLD, _MOST_THRESHOLD = 0.025, 0.25
"""As shares of each limit. Grasps and set-downs come near the first."""


@dataclass(frozen=True)
class Identification:
    dynamics: IdentifiedDynamics
    before: Array
    after: Array
    """Each joint's worst unexplained torque in the readings, in Nm, without the fit and with it."""
    seconds: float

    @property
    def load(self) -> float:
        """The kilograms that the hand weighs more than the profile says."""
        return self.dynamics.loads[-1][0]


def identify(cell: Cell, readings: Sequence[State]) -> Identification:
    """Least squares, drawn towards the URDF wherever the motion says little."""
    states, nominal = _thinned(readings), EffortModel(cell, None)
    steps = [pair for pair in pairwise(states) if pair[1].time - pair[0].time < _LONGEST_GAP]
    seconds = _require_excitation(cell, steps)
    start = np.zeros((len(cell.arm.joints), len(_SPREADS)))
    start[:, 0], start[:, 2] = nominal.friction, nominal.rotor
    spreads = np.tile(_SPREADS, (len(start), 1))
    spreads[-1, 4:] = _HAND_SPREADS
    # A joint at rest bears any torque up to its friction, which would pass for a load.
    weights = np.array([sliding(earlier.velocities, later.velocities) for earlier, later in steps]) ** 4

    def record(scaled: Array, thresholds: Array = nominal.limits, digits: int = 12) -> IdentifiedDynamics:
        values = (start + scaled.reshape(start.shape) * spreads).round(digits) + 0.0
        friction, damping, rotor, offset = values[:, :4].T.tolist()
        return IdentifiedDynamics(
            friction=np.maximum(friction, 0.0).tolist(),
            damping=damping,
            rotor=rotor,
            offset=offset,
            loads=values[:, 4:].tolist(),
            thresholds=thresholds.tolist(),
        )

    def errors(scaled: Array) -> Array:
        model = EffortModel(cell, record(scaled))
        shares = weights * [model.between(*step) for step in steps] / (_NOISE * model.limits)
        # Smoothed as the monitor does. Noisy accelerations would otherwise shrink every inertia.
        return np.append(lfilter([_SMOOTHING], [1, _SMOOTHING - 1], shares, axis=0), scaled)

    least = np.full(start.shape, -np.inf)
    least[:, 0] = -start[:, 0] / spreads[:, 0]
    least[:, 4] = -0.99 * nominal.model.body_mass[nominal.links] / spreads[:, 4]
    scaled = np.zeros(start.size)
    for _ in range(_ROUNDS):
        now = errors(scaled)
        slopes = np.column_stack([(errors(scaled + step) - now) / 0.01 for step in 0.01 * np.eye(start.size)])
        scaled = scaled + lsq_linear(slopes, -now, (least.ravel() - scaled, np.inf)).x
    after = _worst(EffortModel(cell, record(scaled)), states)
    if (shares := _MARGIN * after / nominal.limits).max() > _MOST_THRESHOLD:
        raise InputError(
            f"After the fit, {cell.joint_names[shares.argmax()]} still has {after[shares.argmax()]:.1f} Nm "
            "unexplained. Did the arm touch something? The torques must be in Nm, with gravity, of this arm."
        )
    thresholds = np.maximum(_MARGIN * after, _LEAST_THRESHOLD * nominal.limits).round(2)
    return Identification(record(scaled, thresholds, digits=4), _worst(nominal, states), after, seconds)


def _thinned(readings: Sequence[State]) -> list[State]:
    kept: list[State] = []
    for state in readings:
        if len(kept) < _MOST_READINGS and (not kept or state.time - kept[-1].time >= _PERIOD):
            kept.append(state)
    return kept


def _require_excitation(cell: Cell, steps: list[tuple[State, State]]) -> float:
    """Returns the seconds that the steps cover."""
    spans = np.array([later.time - earlier.time for earlier, later in steps])
    if (seconds := float(spans.sum())) < _LEAST_SECONDS:
        raise InputError(
            f"There are {seconds:.1f} s of readings at {1 / _LONGEST_GAP:g} Hz or more, "
            f"and the fit needs {_LEAST_SECONDS:g} s. Times are in seconds."
        )
    velocities = np.array([later.velocities for _, later in steps])
    moving = np.minimum(spans @ (velocities > _LEAST_SPEED), spans @ (velocities < -_LEAST_SPEED))
    if idle := [name for name, time in zip(cell.joint_names, moving, strict=True) if time < _LEAST_MOVING]:
        raise InputError(f"Friction shows only in a joint that moves both ways, and not {', '.join(idle)}.")
    return seconds


def _worst(model: EffortModel, states: list[State]) -> Array:
    residual, worst = Residual(model, states[0]), np.zeros(len(model.limits))
    for earlier, later in pairwise(states):
        if later.time - earlier.time >= _LONGEST_GAP:
            residual.restart(later)
        torques, doubt = residual.update(later)
        worst = np.maximum(worst, np.abs(torques) - doubt)
    return worst
