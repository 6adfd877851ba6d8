"""What one arming allows: one run of one client, within its budgets, for as long as its heart beats."""

import math

from caprig.robot.model.cell import Cell
from caprig.robot.ros import names
from caprig.robot.safety.rules import Refusal

SILENCE = 0.3
"""The longest gap between heartbeats while something moves."""
_OLDEST_DATA = 0.35
_IDLE = 20.0
_AHEAD = 0.05


class Permit:
    def __init__(self, cell: Cell, now: float) -> None:
        self._limits, self._oldest = cell.gate, _OLDEST_DATA + cell.sensor_delay
        self._began = now
        self._heard_at = self._data_time = -math.inf
        self._owner: str | None = None
        self.travel, self.refusals = 0.0, 0

    def hear(self, sender: str, data_time: float, now: float) -> Refusal | None:
        """A heartbeat counts only if the sensor data that it vouches for is newer than the last."""
        if self._owner not in (None, sender):
            what = f"{sender!r:.60} sent a heartbeat during the run of {self._owner!r:.60}"
            return Refusal.because("one run", what, "Run one client at a time.")
        if self._data_time < data_time <= now + _AHEAD:
            self._owner, self._heard_at, self._data_time = sender, now, data_time
        return None

    def against_heartbeat(self, now: float) -> Refusal | None:
        if self._owner is None:
            hint = f"Publish on {names.HEARTBEAT} each time that you have checked fresh sensor data."
            return Refusal.because("heartbeat", "there has been none", hint)
        hint = "The client has died or stalled, or its sensors have stopped."
        if (silence := now - self._heard_at) > SILENCE:
            return Refusal("heartbeat", "the time since the last one", silence, SILENCE, "s", hint)
        if (age := now - self._data_time) > self._oldest:
            return Refusal("heartbeat", "the age of its sensor data", age, self._oldest, "s", hint)
        return None

    def against_budgets(self, now: float, more_travel: float = 0.0) -> Refusal | None:
        limits, hint = self._limits, "The cell's `gate` sets the budgets."
        if (seconds := now - self._began) > limits.seconds:
            return Refusal("time budget", "the run's time", seconds, limits.seconds, "s", hint)
        if (travel := self.travel + more_travel) > limits.travel:
            return Refusal("travel budget", "the tool's travel in this run", travel, limits.travel, "m", hint)
        if self.refusals >= limits.refusals:
            return Refusal(
                "refusal budget", "the run's count of refusals", self.refusals, limits.refusals, "", hint
            )
        return None

    def is_abandoned(self, now: float) -> bool:
        return now - max(self._began, self._heard_at) > _IDLE
