"""The arm's state, from joint messages that may come in any order, split up, and at different rates."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.safety.rules import Refusal

_KEPT, _SPACING = 400, 0.004
_STILL_FOR, _STILL_SPEED = 0.06, 0.02
REST_WINDOW, _REST_DRIFT = 0.1, 0.0002
_GRIPPER_STALE = 0.5
_AHEAD = 0.05


@dataclass(frozen=True)
class JointMessage:
    topic: str
    stamp: float
    names: Sequence[str]
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    efforts: Sequence[float] = ()


class JointReadings:
    def __init__(self, cell: Cell) -> None:
        self._drivers, self._names, self._stale = cell.live, cell.joint_names, cell.gate.stale
        self._index = {name: index for index, name in enumerate(self._names)}
        count = len(self._names)
        self._stamps, self._positions = np.full(count, -math.inf), np.zeros(count)
        self._velocities, self._efforts = np.zeros(count), np.zeros(count)
        self.width, self.width_stamp = math.nan, -math.inf
        self._history: deque[State] = deque(maxlen=_KEPT)

    @property
    def missing(self) -> list[str]:
        arm = [name for name, stamp in zip(self._names, self._stamps, strict=True) if stamp == -math.inf]
        return arm + [self._drivers.gripper.joint] * (self.width_stamp == -math.inf)

    def take(self, message: JointMessage) -> None:
        gripper, of_arm = self._drivers.gripper, message.topic in self._drivers.joint_states
        for place, (name, position) in enumerate(zip(message.names, message.positions, strict=False)):
            if name == gripper.joint and message.topic in self._drivers.gripper_states:
                if message.stamp > self.width_stamp:
                    self.width, self.width_stamp = gripper.width_at(position), message.stamp
            elif of_arm and (index := self._index.get(name)) is not None:
                self._take_joint(index, message, place)
        newest = self._history[-1].time if self._history else -math.inf
        if self._stamps.min() >= newest + _SPACING and self._stamps.min() > -math.inf:
            self._history.append(self.state())

    def state(self) -> State:
        """At the time of the joint that was read longest ago. Only once nothing is `missing`."""
        time = float(self._stamps.min())
        positions = self._positions - self._velocities * np.minimum(self._stamps - time, self._stale)
        efforts = self._efforts.copy() if self._drivers.efforts == "torque" else None
        return State(time, positions, self._velocities.copy(), efforts, self.width)

    def positions_at(self, time: float) -> Array:
        times = [state.time for state in self._history]
        columns = np.transpose([state.positions for state in self._history])
        return np.array([np.interp(time, times, column) for column in columns])

    def is_still(self) -> bool:
        """By the positions too, since some drivers report no velocities or filter them."""
        state = self.state()
        moved = np.abs(state.positions - self.positions_at(state.time - _STILL_FOR)).max()
        return bool(moved < _STILL_SPEED * _STILL_FOR and np.abs(state.velocities).max() < 2 * _STILL_SPEED)

    def is_at_rest(self) -> bool:
        """Stricter than `is_still`: an arm that sways is slow at each end of its swing."""
        since = self.state().time - REST_WINDOW
        recent = [state.positions for state in takewhile(lambda s: s.time >= since, reversed(self._history))]
        return bool(np.ptp([self.positions_at(since), *recent], axis=0).max() < _REST_DRIFT)

    def against(self, now: float) -> Refusal | None:
        """Why these readings cannot be moved on."""
        hint = "Run `caprig doctor`."
        if missing := self.missing:
            return Refusal.because("joint states", f"there is no reading of {', '.join(missing)}", hint)
        ages = (
            (now - self._stamps.min(), self._stale, "joint"),
            (now - self.width_stamp, _GRIPPER_STALE, "gripper"),
        )
        for age, limit, what in ages:
            if age > limit:
                return Refusal(
                    "joint states", f"the age of the {what} readings", float(age), limit, "s", hint
                )
        if (lead := float(self._stamps.max() - now)) > _AHEAD:
            return Refusal("joint states", "the lead of the driver's clock", lead, _AHEAD, "s", hint)
        if not np.isfinite([*self._positions, self.width]).all():
            return Refusal.because("joint states", "a joint's position is NaN or infinite", hint)
        if self._drivers.efforts == "torque" and not np.isfinite(self._efforts).all():
            return Refusal.because("joint states", "the driver reports no efforts", hint)
        return None

    def _take_joint(self, index: int, message: JointMessage, place: int) -> None:
        if (elapsed := message.stamp - self._stamps[index]) <= 0:
            return
        position, velocity = message.positions[place], _value(message.velocities, place)
        if not math.isfinite(velocity):
            velocity = (position - self._positions[index]) / elapsed
        self._stamps[index], self._positions[index] = message.stamp, position
        self._velocities[index], self._efforts[index] = velocity, _value(message.efforts, place)


def _value(values: Sequence[float], place: int) -> float:
    return values[place] if place < len(values) else math.nan
