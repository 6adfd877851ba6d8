"""Listening to the controller and the camera on behalf of a `Preflight`."""

from typing import Any

import numpy as np
from control_msgs.msg import JointTrajectoryControllerState
from rcl_interfaces.srv import GetParameters

from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Cell
from caprig.robot.ros.inbox import Inbox
from caprig.robot.ros.messages import clock_of, seconds
from caprig.robot.ros.preflight import BLENDING, Preflight
from caprig.robot.ros.sensors import image_inbox

_ASKING_PERIOD = 0.5


class PreflightInbox:
    def __init__(self, node: Any, cell: Cell) -> None:
        self._node, self._drivers, self._names = node, cell.live, cell.joint_names
        self.preflight = Preflight(cell.live)
        self._states = Inbox(node, JointTrajectoryControllerState, cell.live.controller_state, 1)
        self._parameters = node.create_client(GetParameters, cell.live.controller_parameters)
        self._frames: Inbox | None = None
        self._question: Any = None
        self._asked_at, self._was_idle = 0.0, True

    def read_command(self) -> tuple[float, Array] | None:
        """The stamp and the joint positions of the controller's command, if a new one has come."""
        found = None
        for state in self._states.drain():
            self.preflight.hear_state(stamp := seconds(state.header.stamp), clock_of(self._node))
            positions = dict(zip(state.joint_names, state.reference.positions, strict=False))
            command = np.array([positions.get(name, np.nan) for name in self._names])
            found = (stamp, command) if np.isfinite(command).all() else None
        return found

    def listen(self, is_idle: bool = True) -> None:
        """A gate that has a run to supervise spends no time on images or questions."""
        now, was_idle, self._was_idle = clock_of(self._node), self._was_idle, is_idle
        for image in self._frames.drain() if self._frames and is_idle else ():
            self.preflight.hear_frame(seconds(image.header.stamp), now)
        if not (is_idle and was_idle):
            self.preflight.skip_frames(now)
        if is_idle and now > self._asked_at + _ASKING_PERIOD:
            self._asked_at = now
            self._ask()

    def close(self) -> None:
        for inbox in filter(None, (self._states, self._frames)):
            inbox.close()
        self._node.destroy_client(self._parameters)

    def _ask(self) -> None:
        drivers, count = self._drivers, self._node.count_publishers
        can_ask = self._parameters.service_is_ready()
        self.preflight.hear_offers(
            self._asked_at,
            action=bool(count(f"{drivers.controller}/_action/status")),
            state=bool(count(drivers.controller_state)),
            parameters=can_ask,
            camera=bool(count(drivers.first_camera.color)),
        )
        if self.preflight.has_camera and self._frames is None:
            self._frames = image_inbox(self._node, drivers.first_camera.color)
        if self._question and not self._question.done():
            self._parameters.remove_pending_request(self._question)
        self._question = None
        if can_ask:
            self._question = self._parameters.call_async(GetParameters.Request(names=[BLENDING]))
            self._question.add_done_callback(self._hear_answer)

    def _hear_answer(self, answer: Any) -> None:
        """A controller from before this parameter has no value for it, and never blends."""
        if response := answer.result():
            self.preflight.blends = any(value.bool_value for value in response.values)
