"""How each vendor's drivers differ, and the faults that the simulated cell can be told to have."""

from dataclasses import dataclass
from typing import Literal, get_args

from caprig.robot.ros.drivers import Drivers

Fault = Literal[
    "none", "reject", "hang", "early-success", "error", "freeze-joints", "lose-camera", "mute-gripper"
]
DRIVER_FAULTS: tuple[Fault, ...] = get_args(Fault)
JointOrder = Literal["plain", "shuffled", "split"]


@dataclass(frozen=True)
class Quirks:
    gripper_rate: float | None = None
    """Of its own topic."""
    result_is_width: bool = False
    reports_stall: bool = True
    errors_as_cancelled: bool = False
    obeys_cancel: bool = True
    sets_force: bool = True
    stalls_at_once: bool = False
    """With no velocity from the fingers, their controller reports a stall early in every move."""
    homed_width: float | None = None
    """A goal for more is aborted."""
    efforts: Literal["torque", "current"] = "torque"


def quirks_of(drivers: Drivers) -> Quirks:
    """The cell's names say whose drivers it has."""
    if "franka" in drivers.gripper.action or "fr3" in drivers.gripper.action:
        return Quirks(gripper_rate=15.0, result_is_width=True, reports_stall=False, homed_width=0.0795)
    if "xarm" in drivers.gripper.action:
        return Quirks(
            gripper_rate=10.0,
            reports_stall=False,
            errors_as_cancelled=True,
            obeys_cancel=False,
            sets_force=False,
        )
    is_ur = drivers.speed_slider and drivers.efforts == "ignored"
    return Quirks(
        stalls_at_once="robotiq" in drivers.gripper.action, efforts="current" if is_ur else "torque"
    )


@dataclass
class Conditions:
    """The node's parameters, which may be set while it runs."""

    fault: str = "none"
    speed_slider: float = 100.0
    """0 is a pause."""
    depth_encoding: str = "16UC1"
    joint_order: str = "plain"
    clock_skew: float = 0.0
    delivery_delay: float = 0.0
    delivery_jitter: float = 0.004
    """A goal takes the delay, and up to this much more, to reach the control loop."""
    controller_active: bool = True
    blends_goals: bool = False
    gripper_homed: bool = True
    frame_loss: float = 0.0
    """The share of the time in which the transport loses images."""


CHOICES: dict[str, tuple[str, ...]] = {
    "fault": DRIVER_FAULTS,
    "depth_encoding": ("16UC1", "32FC1"),
    "joint_order": get_args(JointOrder),
}
