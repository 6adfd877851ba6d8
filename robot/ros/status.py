"""The gate's status, as it goes to /diagnostics and to its clients."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.qos import DurabilityPolicy, QoSProfile

from caprig.robot.model.cell import Cell
from caprig.robot.model.fingerprint import cell_fingerprints
from caprig.robot.ros import names
from caprig.robot.safety.rules import Refusal

LATCHED = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
READY = "ready"
_CELL = "cell "


@dataclass(frozen=True)
class GateStatus:
    mode: str
    event: str
    """The latest decision, with the goal that it was about and any refusal."""
    goal: str
    refusal: Refusal | None
    full_speed: bool
    cell: dict[str, str]
    """The fingerprints of the cell that it enforces."""
    drivers: str = "not yet heard"
    """READY, or what is wrong with them."""

    def differences(self, cell: Cell) -> list[str]:
        """The parts in which the gate's cell is not this one."""
        return [part for part, own in cell_fingerprints(cell).items() if self.cell.get(part) != own]

    def message(self) -> Any:
        values = {"mode": self.mode, "event": self.event, "goal": self.goal}
        values |= {"speed": "full" if self.full_speed else "reduced", "drivers": self.drivers}
        if self.refusal:
            values |= {
                key: "" if value is None else str(value) for key, value in asdict(self.refusal).items()
            }
        values |= {_CELL + part: fingerprint for part, fingerprint in self.cell.items()}
        level = DiagnosticStatus.WARN if self.refusal or self.drivers != READY else DiagnosticStatus.OK
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if self.mode == "stopped" else level,
            name=names.GATE,
            message=f"{self.mode}: {self.refusal or self.event}",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )

    @classmethod
    def read(cls, message: Any) -> Self:
        values, refusal = {pair.key: pair.value for pair in message.values}, None
        if "rule" in values:
            measured, limit = (float(values[key]) if values[key] else None for key in ("measured", "limit"))
            refusal = Refusal(values["rule"], values["what"], measured, limit, values["unit"], values["hint"])
        cell = {key.removeprefix(_CELL): value for key, value in values.items() if key.startswith(_CELL)}
        decision = values["mode"], values["event"], values["goal"], refusal
        return cls(*decision, values["speed"] == "full", cell, values["drivers"])
