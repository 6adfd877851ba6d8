"""The checks of the joint states, the two actions and the gate."""

import math
from collections.abc import Iterator

import numpy as np

from caprig.cap.deploy.doctor.findings import Remark, faults_of_topic, rate_of, summed_up
from caprig.robot.model.cell import Cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.ros import names
from caprig.robot.ros.graph import GraphSnapshot
from caprig.robot.ros.inbox import joint_message
from caprig.robot.ros.preflight import against_slider
from caprig.robot.ros.readings import JointReadings
from caprig.robot.safety.rules import Refusal

_JOINT_RATE, _GRIPPER_RATE = 20.0, 4.0
_BEYOND = 0.05


def joint_readings(graph: GraphSnapshot, cell: Cell) -> JointReadings:
    readings = JointReadings(cell)
    for name in {*cell.live.joint_states, *cell.live.gripper_states} & graph.topics.keys():
        for message in graph.topics[name].messages:
            readings.take(joint_message(name, message))
    return readings


def check_joints(graph: GraphSnapshot, cell: Cell) -> list[Remark]:
    drivers = cell.live
    faults: list[str] = []
    least = dict.fromkeys(drivers.gripper_states, _GRIPPER_RATE) | dict.fromkeys(
        drivers.joint_states, _JOINT_RATE
    )
    for name, rate in least.items():
        faults += faults_of_topic(graph, name, "JointState", rate, max(cell.gate.stale * 2 / 3, 1 / rate))
    if faults := faults or list(_faults_of_values(graph, cell)):
        return summed_up("joint states", faults, "")
    rate = min(rate_of(graph, name) for name in drivers.joint_states)
    return summed_up("joint states", [], f"{len(cell.joint_names)} joints and the gripper, at {rate:.0f} Hz")


def _faults_of_values(graph: GraphSnapshot, cell: Cell) -> Iterator[str]:
    drivers, readings = cell.live, joint_readings(graph, cell)
    messages = [
        m for name in (*drivers.joint_states, *drivers.gripper_states) for m in graph.topics[name].messages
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


def check_slider(graph: GraphSnapshot, cell: Cell) -> list[Remark]:
    if (name := cell.live.speed_slider) is None:
        return []
    if faults := list(faults_of_topic(graph, name, "Float64", 0.0, math.inf)):
        return summed_up("speed slider", faults, "")
    value = graph.topics[name].messages[-1].data
    refusal = against_slider(value)
    return summed_up("speed slider", [_in_words(refusal)] if refusal else [], f"{value:.0f}%")


def check_preflight(graph: GraphSnapshot, cell: Cell) -> list[Remark]:
    """All else that would keep the gate from arming, and what it cannot check."""
    preflight, drivers = graph.preflight, cell.live
    subjects = {"clock": "clock", "dropped frames": "transport"}
    remarks = [
        Remark(subjects.get(refusal.rule, "controller"), "problem", _in_words(refusal))
        for refusal in preflight.refusals(graph.now)
    ]
    unknown = (
        (preflight.has_state, drivers.controller_state, "it is active, nor where it holds the arm"),
        (preflight.has_parameters, drivers.controller_parameters, "it blends goals"),
    )
    for is_offered, name, question in (
        unknown if f"{drivers.controller}/_action/status" in graph.topics else ()
    ):
        if not is_offered:
            remarks.append(
                Remark("controller", "warning", f"Without {name}, caprig cannot tell whether {question}.")
            )
    return remarks


def check_dynamics(cell: Cell) -> list[Remark]:
    if cell.live.efforts != "torque":
        return []
    if cell.dynamics:
        return [Remark("dynamics", "ok", "identified")]
    advice = (
        "A real arm's torques will set off the effort monitor until you run `caprig calibrate --dynamics`."
    )
    return [Remark("dynamics", "warning", advice)]


def _in_words(refusal: Refusal) -> str:
    return f"{refusal.finding[0].upper()}{refusal.finding[1:]}. {refusal.hint}"


def check_action(graph: GraphSnapshot, subject: str, action: str, kind: str) -> list[Remark]:
    served = {
        name.removesuffix("/_action/feedback"): topic
        for name, topic in graph.topics.items()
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
    side_door = graph.topics.get(f"{action.rsplit('/', 1)[0]}/joint_trajectory")
    if clients := sorted({*topic.subscribers, *(side_door.publishers if side_door else ())} - {names.GATE}):
        findings.append(
            Remark(subject, "warning", f"Other clients can move it past the gate: {', '.join(clients)}.")
        )
    return findings


def check_gate(graph: GraphSnapshot, cell: Cell) -> list[Remark]:
    if (gate := graph.gate) is None:
        return [Remark("gate", "warning", "It is not running, so caprig cannot move the arm.")]
    faults = ["Two gates are running."] * (len(graph.topics[names.STATUS].publishers) > 1)
    if parts := gate.differences(cell):
        faults.append(
            f"Its cell differs from this one in: {', '.join(parts)}. Restart it with this cell file."
        )
    findings = summed_up("gate", faults, f"{gate.mode}, at {'full' if gate.full_speed else 'reduced'} speed")
    if gate.mode == "stopped":
        reset = f"It has stopped, until {names.call_command(names.RESET)}."
        return [*(findings if faults else ()), Remark("gate", "warning", f"{reset} {gate.refusal}")]
    return findings
