"""A live cell as a `Robot`. It reads the drivers' topics itself, and moves only through the gate node."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from control_msgs.action import FollowJointTrajectory

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.interface import Progress, State, Watcher, unwatched
from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros import names
from caprig.robot.ros.actions import Caller
from caprig.robot.ros.gate.permit import SILENCE
from caprig.robot.ros.gate_client import LOST, GateClient
from caprig.robot.ros.goals import GoalHandle
from caprig.robot.ros.messages import clock_of, gripper_action, gripper_goal, seconds, trajectory_goal
from caprig.robot.ros.sensors import DISCOVERY, SensorSubscribers, spin_until
from caprig.robot.safety.gate import GateError

_POLL = 0.02
_SILENT_GATE = 3.0
"""A gate that has a goal reports on it, or ends it, well within this."""
_LONGEST_GRIP = 20.0
_STOPPING = 5.0
"""Longer than the gate waits for an arm to settle."""


class RosRobot:
    """Its time starts at 0. `on_poll` is called each time that the sensors have been read."""

    def __init__(self, node: Any, cell: Cell, sensors: SensorSubscribers, gate: GateClient) -> None:
        self._node, self._cell, self.sensors, self._gate = node, cell, sensors, gate
        self._arm = Caller(node, FollowJointTrajectory, names.FOLLOW)
        self._gripper = Caller(node, gripper_action(cell.live.gripper), names.GRIP)
        if not spin_until(node, lambda: self._arm.is_ready() and self._gripper.is_ready(), DISCOVERY):
            raise InputError("The gate's actions have no server, or two. Run `caprig doctor` with this cell.")
        self.epoch = clock_of(node)
        self.on_poll: Callable[[], None] = lambda: None
        self.on_follow: Callable[[Trajectory], None] = lambda _: None
        self._following: GoalHandle | None = None
        self._report: Any = None
        self._rate = self._vouched = 0.0

    def now(self) -> float:
        return clock_of(self._node) - self.epoch

    def state(self) -> State:
        self.sensors.read_joints()
        state = self.sensors.joints.state()
        return replace(state, time=state.time - self.epoch, progress=self._progress(state.time))

    def frame(self, pixels: Pixels | None = None, camera: int = 0) -> Frame:
        """Asking for some pixels gives the frame whose time was last asked for."""
        if pixels is None or not len(pixels):
            self.sensors.read_joints()
            self.sensors.read_camera()
        frame = self.sensors.frame(camera)
        return replace(frame, time=frame.time - self.epoch)

    def follow(self, trajectory: Trajectory, watcher: Watcher = unwatched) -> None:
        self.on_follow(trajectory)
        self._poll(unwatched)
        self._following = self._arm.call(
            trajectory_goal(trajectory, self._cell.joint_names), with_feedback=True
        )
        try:
            self._see_through(self._arm, self._following, watcher, _SILENT_GATE)
        finally:
            self._following, self._report, self._rate = None, None, 0.0

    def move_gripper(self, width: float, force: float, watcher: Watcher = unwatched) -> None:
        self._poll(unwatched)
        handle = self._gripper.call(gripper_goal(self._cell.live.gripper, width, force))
        self._see_through(self._gripper, handle, watcher, _LONGEST_GRIP)

    def wait(self, seconds: float, watcher: Watcher = unwatched) -> None:
        until = self.now() + seconds
        while (left := until - self.now()) > 0:
            spin_until(self._node, lambda: False, min(left, _POLL) / 2)
            if watcher is not unwatched and (status := self._gate.status).mode == "stopped":
                raise GateError(status.refusal or LOST)
            if self._poll(watcher):
                return

    def _see_through(self, caller: Caller, handle: GoalHandle, watcher: Watcher, patience: float) -> None:
        heard, heard_at, due = handle.feedback, time.monotonic(), time.monotonic()
        while (
            not handle.is_over
            and self._gate.status.mode == "armed"
            and time.monotonic() - heard_at < patience
        ):
            self._node.executor.spin_once(timeout_sec=max(due - time.monotonic(), 0.0))
            if handle.feedback is not heard:
                heard, heard_at = handle.feedback, time.monotonic()
            if time.monotonic() >= due and not handle.is_over:
                if self._poll(watcher):
                    break
                due = time.monotonic() + _POLL
        self._await_end(caller, handle)
        if handle.status not in ("succeeded", "cancelled"):
            refusal = self._gate.refusal_of(handle.id) if handle.is_over else LOST
            self.sensors.read_camera()
            if refusal.rule == "heartbeat" and clock_of(self._node) - self.sensors.frame_time > SILENCE:
                refusal = replace(refusal, hint="The camera's frames have stopped.")
            raise GateError(refusal)

    def _await_end(self, caller: Caller, handle: GoalHandle) -> None:
        """The gate ends a cancelled goal only once it has seen the arm at rest."""

        def ended() -> bool:
            self.sensors.read_joints()
            self.on_poll()
            return handle.is_over

        if spin_until(self._node, lambda: handle.status != "sent", _STOPPING) and not handle.is_over:
            caller.cancel(handle)
            spin_until(self._node, ended, _STOPPING)

    def _poll(self, watcher: Watcher) -> bool:
        """The heartbeat goes out only here: after the monitors have passed newer sensor data."""
        self.sensors.read_joints()
        self.sensors.read_camera()
        data_time = min(self.sensors.joints.state().time, self.sensors.frame_time)
        stop = watcher()
        if not stop and data_time > self._vouched:
            self._gate.beat(data_time)
            self._vouched = data_time
        self.on_poll()
        return stop

    def _progress(self, stamp: float) -> Progress | None:
        """The gate slows a trajectory, so its feedback says where it is."""
        if self._following is None:
            return None
        if (report := self._following.feedback) is None:
            return Progress(0.0, 0.0)
        if self._report is not None and report is not self._report:
            gained = seconds(report.desired.time_from_start) - seconds(self._report.desired.time_from_start)
            self._rate = gained / (seconds(report.header.stamp) - seconds(self._report.header.stamp))
        self._report, since = report, stamp - seconds(report.header.stamp)
        return Progress(max(seconds(report.actual.time_from_start) + since * self._rate, 0.0), self._rate)
