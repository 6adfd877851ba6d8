"""`caprig calibrate --dynamics`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from caprig.cap.cli.live.options import node_for, require_live
from caprig.cap.workflows.terminal import Terminal
from caprig.monitors.calibration.dynamics import Identification, identify
from caprig.monitors.calibration.excitation import excitation
from caprig.monitors.calibration.joint_log import read_joint_log
from caprig.robot.errors import InputError
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell


def identified(terminal: Terminal, arguments: Namespace, cell: Cell) -> Identification:
    if cell.drivers and cell.drivers.efforts == "ignored":
        raise InputError("This cell's drivers have `efforts: ignored`, so there are no torques to model.")
    if isinstance(arguments.dynamics, Path):
        readings = read_joint_log(arguments.dynamics, len(cell.arm.joints))
    else:
        require_live(cell)
        with node_for("caprig_calibrate", arguments) as node:
            readings = _recorded(terminal, node, cell)
    found = identify(cell, readings)
    terminal.field("Readings", f"{found.seconds:.0f} s of free motion")
    terminal.field("Load", f"{found.load:+.2f} kg at the hand, against the profile")
    rows = {
        "Friction": found.dynamics.friction,
        "Worst before": found.before,
        "Worst after": found.after,
        "Thresholds": found.dynamics.thresholds,
    }
    for label, torques in rows.items():
        terminal.field(label, " ".join(f"{torque:5.2f}" for torque in torques) + " Nm")
    return found


def _recorded(terminal: Terminal, node: Any, cell: Cell) -> list[State]:
    from caprig.cap.deploy.live import LiveCell, stops_as_refusals
    from caprig.cap.deploy.operator import Operator

    live, readings = LiveCell(node, cell), list[State]()
    moves = excitation(cell, live.robot.state())
    Operator(node, lambda text: terminal.say(text, "yellow")).require_go(
        f"The arm will go home and over the work area, and swing every joint, for about "
        f"{sum(move.duration for move in moves):.0f} s. It is blind to loose objects, and must hold nothing."
    )
    live.robot.on_poll = lambda: readings.append(live.robot.state())
    with stops_as_refusals(), live.gate.one_run():
        for move in moves:
            live.robot.follow(move)
    return readings
