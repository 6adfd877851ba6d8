"""The gate's ROS interface: two actions, four services, a heartbeat and its status."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from control_msgs.action import FollowJointTrajectory
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_msgs.msg import Float64, Header
from std_srvs.srv import Trigger

from caprig.robot.model.cell import Cell
from caprig.robot.model.fingerprint import cell_fingerprints
from caprig.robot.ros import names
from caprig.robot.ros.actions import serve
from caprig.robot.ros.gate.audit import Audit, Entry
from caprig.robot.ros.gate.links import ArmController, GripperController
from caprig.robot.ros.gate.motions import Motions
from caprig.robot.ros.gate.orders import ArmOrder, GripOrder
from caprig.robot.ros.gate.supervisor import Supervisor
from caprig.robot.ros.inbox import Inbox, JointInbox
from caprig.robot.ros.messages import clock_of, gripper_action, seconds, stamp_of
from caprig.robot.ros.preflight_inbox import PreflightInbox
from caprig.robot.ros.status import LATCHED, READY, GateStatus
from caprig.robot.safety.rules import Refusal

_TICK = 0.009
"""Out of step with any driver, so that some reading is always taken just as it arrives."""
_LAST_WORDS = 2.0


class GateNode:
    def __init__(self, node: Any, cell: Cell, audit: Audit, full_speed: bool) -> None:
        self._node, self._audit, drivers = node, audit, cell.live
        self._arm_topics = drivers.joint_states
        self._motions = motions = Motions(
            cell, ArmController(node, cell), GripperController(node, cell), full_speed
        )
        self._checks = checks = PreflightInbox(node, cell)
        self._supervisor = supervisor = Supervisor(
            cell, motions, checks.preflight, partial(clock_of, node), self._log
        )
        self._joints, self._heartbeats = JointInbox(node, drivers), Inbox(node, Header, names.HEARTBEAT, 20)
        self._slider = Inbox(node, Float64, drivers.speed_slider, 1) if drivers.speed_slider else None
        self._status = GateStatus(supervisor.mode, "", "", None, full_speed, cell_fingerprints(cell))
        self._statuses = node.create_publisher(DiagnosticStatus, names.STATUS, LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        serve(
            node,
            FollowJointTrajectory,
            names.FOLLOW,
            lambda order: supervisor.submit(ArmOrder(order, cell, clock_of(node))),
        )
        serve(
            node,
            gripper_action(drivers.gripper),
            names.GRIP,
            lambda order: supervisor.submit(GripOrder(order, drivers.gripper, motions.readings)),
        )
        verbs = {
            names.ARM: supervisor.arm,
            names.DISARM: supervisor.disarm,
            names.STOP: supervisor.stop,
            names.RESET: supervisor.reset,
        }
        for service, verb in verbs.items():
            node.create_service(Trigger, service, partial(self._answer, verb))
        node.create_timer(_TICK, self._tick)
        node.create_timer(0.25, self._check_drivers)
        details: dict[str, float | str] = {"speed": "full" if full_speed else "reduced", **self._status.cell}
        self._log(Entry(clock_of(node), "started", supervisor.mode, details=details))

    def run(self, should_end: Callable[[], bool]) -> None:
        """Until it should end, or fails. Either way it stops the arm first."""
        executor = self._node.executor
        try:
            while not should_end():
                executor.spin_once()
        finally:
            if not self._supervisor.is_idle:
                self._supervisor.stop(
                    Refusal.because("shutdown", "the gate is shutting down", "Start it again.")
                )
            deadline = time.monotonic() + _LAST_WORDS
            while not self._supervisor.is_idle and time.monotonic() < deadline:
                executor.spin_once(timeout_sec=_TICK)
            self._audit.append(Entry(clock_of(self._node), "shut down", self._supervisor.mode))

    def _tick(self) -> None:
        for message in self._joints.drain():
            self._motions.readings.take(message)
            if message.topic in self._arm_topics:
                self._checks.preflight.hear_stamp(message.stamp, clock_of(self._node))
        if command := self._checks.read_command():
            self._motions.arm.hear(*command)
        self._checks.listen(is_idle=self._supervisor.mode != "armed" and self._supervisor.is_idle)
        for slider in self._slider.drain() if self._slider else ():
            self._motions.read_slider(slider.data, clock_of(self._node))
        for beat in self._heartbeats.drain():
            self._supervisor.hear(beat.frame_id, seconds(beat.stamp))
        self._supervisor.tick()

    def _answer(self, verb: Callable[[], Refusal | None], _: Any, response: Any) -> Any:
        refusal = verb()
        response.success, response.message = refusal is None, str(refusal or self._supervisor.mode)
        return response

    def _log(self, entry: Entry) -> bool:
        written = self._audit.append(entry)
        refusal = entry.refusal or self._supervisor.latch
        self._status = replace(
            self._status, mode=entry.mode, event=entry.event, goal=entry.goal, refusal=refusal
        )
        self._statuses.publish(self._status.message())
        self._diagnose()
        if entry.event not in ("admitted", "ended"):
            self._node.get_logger().info(entry.event + (f": {entry.refusal}" if entry.refusal else ""))
        return written

    def _check_drivers(self) -> None:
        trouble = self._supervisor.against_arming(clock_of(self._node))
        before, self._status = self._status, replace(self._status, drivers=trouble.what if trouble else READY)
        if self._status != before:
            self._statuses.publish(self._status.message())
        self._diagnose()

    def _diagnose(self) -> None:
        array = DiagnosticArray(status=[self._status.message()])
        array.header.stamp = stamp_of(clock_of(self._node))
        self._diagnostics.publish(array)
