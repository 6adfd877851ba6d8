"""A client's side of the gate node: its status, its services and the heartbeat."""

import os
import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from caprig.robot.errors import InputError
from caprig.robot.ros import names
from caprig.robot.ros.inbox import Inbox
from caprig.robot.ros.messages import stamp_of
from caprig.robot.ros.sensors import DISCOVERY, spin_until
from caprig.robot.ros.status import LATCHED, READY, GateStatus
from caprig.robot.safety.gate import GateError
from caprig.robot.safety.rules import Refusal

LOST = Refusal.because("gate lost", "it does not answer", "The arm brakes by itself. Start the gate again.")
_ANSWER = 2.0
_GETTING_READY = 5.0
"""A gap in the frames, as when a process joins, counts against arming for a few seconds."""


class GateClient:
    def __init__(self, node: Any) -> None:
        self._node, self._sender = node, f"{node.get_name()} {os.getpid()} {secrets.token_hex(3)}"
        self._inbox = Inbox(node, DiagnosticStatus, names.STATUS, LATCHED.depth, LATCHED)
        self._recent: deque[GateStatus] = deque(maxlen=LATCHED.depth)
        self._heartbeat = node.create_publisher(Header, names.HEARTBEAT, 10)
        services = names.ARM, names.DISARM, names.STOP, names.RESET
        self._services = {name: node.create_client(Trigger, name) for name in services}
        if not spin_until(node, self._is_connected, DISCOVERY):
            raise InputError(
                "The gate is not running. Start it: `ros2 launch caprig_bringup cell.launch.xml cell:=FILE`."
            )

    @property
    def status(self) -> GateStatus:
        self._recent.extend(map(GateStatus.read, self._inbox.drain()))
        return self._recent[-1]

    def refusal_of(self, goal: str) -> Refusal:
        """Why that goal was aborted. A gripper's result has no room to say so."""

        def found() -> Refusal | None:
            return next(
                (s.refusal for s in (self.status, *self._recent) if s.goal == goal and s.refusal), None
            )

        spin_until(self._node, found, _ANSWER)
        return found() or LOST

    def beat(self, data_time: float) -> None:
        self._heartbeat.publish(Header(stamp=stamp_of(data_time), frame_id=self._sender))

    def call(self, service: str) -> tuple[bool, str]:
        answer = self._services[service].call_async(Trigger.Request())
        if not spin_until(self._node, answer.done, _ANSWER):
            return False, str(LOST)
        return answer.result().success, answer.result().message

    @contextmanager
    def one_run(self) -> Iterator[None]:
        """Arms the gate, and disarms it however the block ends. In mid-motion that stops the arm."""
        spin_until(self._node, lambda: self.status.drivers == READY, _GETTING_READY)
        armed, answer = self.call(names.ARM)
        if not armed:
            refused = spin_until(self._node, lambda: self.status.event == "arming refused", 0.5)
            raise GateError(
                (self.status.refusal if refused else None) or Refusal.because("arming", answer, "")
            )
        try:
            spin_until(self._node, lambda: self.status.mode == "armed", _ANSWER)
            yield
        finally:
            self.call(names.DISARM)

    def _is_connected(self) -> bool:
        self._recent.extend(map(GateStatus.read, self._inbox.drain()))
        ready = all(client.service_is_ready() for client in self._services.values())
        return bool(ready and self._recent and self._heartbeat.get_subscription_count())
