"""The checks of the joint states, the two actions and the gate."""

import math
from collections.abc import Iterator

import numpy as np

from caprig.cap.deploy.doctor.findings import Remark, faults_of_topic, rate_of, summed_up
from caprig.robot.model.cell import Cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.ros import names
from caprig.robot.ros.census import Census
from caprig.robot.ros.inbox import joint_message
from caprig.robot.ros.readings import JointReadings

_JOINT_RATE, _GRIPPER_RATE = 20.0, 4.0
_BEYOND = 0.05


def joint_readings(census: Census, cell: Cell) -> JointReadings:
    readings = JointReadings(cell)
    for name in {*cell.live.joint_states, *cell.live.gripper_states} & census.topics.keys():
        for message in census.topics[name].messages:
            readings.take(joint_message(name, message))
    return readings


def check_joints(census: Census, cell: Cell) -> list[Remark]:
    drivers = cell.live
    faults: list[str] = []
    least = dict.fromkeys(drivers.gripper_states, _GRIPPER_RATE) | dict.fromkeys(
        drivers.joint_states, _JOINT_RATE
    )
    for name, rate in least.items():
        faults += faults_of_topic(census, name, "JointState", rate, max(cell.gate.stale * 2 / 3, 1 / rate))
    if faults := faults or list(_faults_of_values(census, cell)):
        return summed_up("joint states", faults, "")
    rate = min(rate_of(census, name) for name in drivers.joint_states)
    return summed_up("joint states", [], f"{len(cell.joint_names)} joints and the gripper, at {rate:.0f} Hz")


def _faults_of_values(census: Census, cell: Cell) -> Iterator[str]:
    drivers, readings = cell.live, joint_readings(census, cell)
    messages = [
        m for name in (*drivers.joint_states, *drivers.gripper_states) for m in census.topics[name].messages
    ]
    positions = {name: value for m in messages for name, value in zip(m.name, m.position, strict=False)}
    if readings.missing:
        yield (
            f"No joint is named {', '.join(readings.missing)}. "
            f"The drivers have {', '.join(sorted(positions))}: "
            "set drivers.joints or drivers.gripper.joint."
        )
        return
    state, kinematics = readings.state(), Kinematics(cell)
    for name, value, low, high in zip(
        cell.joint_names, state.positions, kinematics.lower, kinematics.upper, strict=True
    ):
        if not low - _BEYOND <= value <= high + _BEYOND:
            yield (
                f"{name} is at {value:.2f}, outside the profile's {low:.2f} to {high:.2f} rad. "
                "Is this the right arm?"
            )
    (low, high), value = drivers.gripper.stroke, positions[drivers.gripper.joint]
    if not low - _BEYOND * (high - low) <= value <= high + _BEYOND * (high - low):
        yield (
            f"{drivers.gripper.joint} is at {value:g}, outside drivers.gripper.widths ({low:g} to {high:g})."
        )
    if state.efforts is not None and not (np.isfinite(state.efforts).all() and state.efforts.any()):
        yield "The joint states carry no efforts: set `efforts: ignored` in the cell's drivers."


def check_slider(census: Census, cell: Cell) -> list[Remark]:
    if (name := cell.live.speed_slider) is None:
        return []
    if faults := list(faults_of_topic(census, name, "Float64", 0.0, math.inf)):
        return summed_up("speed slider", faults, "")
    value = census.topics[name].messages[-1].data
    paused = [f"It reads {value:g}%, and must be from 5 to 100. Is the robot's program running?"]
    return summed_up("speed slider", [] if 5 <= value <= 100.1 else paused, f"{value:.0f}%")


def check_action(census: Census, subject: str, action: str, kind: str) -> list[Remark]:
    served = {
        name.removesuffix("/_action/feedback"): topic
        for name, topic in census.topics.items()
        if name.endswith("/_action/feedback") and topic.publishers and not name.startswith(f"/{names.GATE}/")
    }
    if (topic := served.get(action)) is None:
        others = f" Actions here: {', '.join(served)}." if served else ""
        return summed_up(subject, [f"Nothing serves {action}. Is its controller active?{others}"], "")
    faults = [f"{action} has {len(topic.publishers)} servers: {', '.join(topic.publishers)}."] * (
        len(topic.publishers) > 1
    )
    if (
        kind not in (found := [t.rsplit("/")[-1].removesuffix("_FeedbackMessage") for t in topic.types])
        or found[1:]
    ):
        faults.append(f"{action} is a {next(t for t in found if t != kind)} action, not {kind}.")
    findings = summed_up(subject, faults, action)
    # A trajectory controller also obeys a topic.
    side_door = census.topics.get(f"{action.rsplit('/', 1)[0]}/joint_trajectory")
    if clients := sorted({*topic.subscribers, *(side_door.publishers if side_door else ())} - {names.GATE}):
        findings.append(
            Remark(subject, "warning", f"Other clients can move it past the gate: {', '.join(clients)}.")
        )
    return findings


def check_gate(census: Census, cell: Cell) -> list[Remark]:
    if (gate := census.gate) is None:
        return [Remark("gate", "warning", "It is not running, so caprig cannot move the arm.")]
    faults = ["Two gates are running."] * (len(census.topics[names.STATUS].publishers) > 1)
    if parts := gate.differences(cell):
        faults.append(
            f"Its cell differs from this one in: {', '.join(parts)}. Restart it with this cell file."
        )
    findings = summed_up("gate", faults, f"{gate.mode}, at {'full' if gate.full_speed else 'reduced'} speed")
    if gate.mode == "stopped":
        reset = f"It has stopped, until {names.call_command(names.RESET)}."
        return [*(findings if faults else ()), Remark("gate", "warning", f"{reset} {gate.refusal}")]
    return findings
