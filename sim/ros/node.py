"""The simulated cell: a world that runs in real time behind the drivers' topics and actions."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.exceptions import ParameterException
from std_srvs.srv import Trigger

from caprig.robot.errors import InputError
from caprig.robot.ros import names
from caprig.robot.ros.actions import servers_of
from caprig.robot.ros.messages import clock_of
from caprig.robot.ros.pauses import forestall_pauses
from caprig.robot.ros.sensors import spin_until
from caprig.sim.drivers.controller import Controller
from caprig.sim.drivers.fingers import Fingers
from caprig.sim.drivers.quirks import CHOICES, Conditions, quirks_of
from caprig.sim.ros.arm import ArmServer
from caprig.sim.ros.camera import CameraPublisher, Painter
from caprig.sim.ros.gripper import GripperServer
from caprig.sim.ros.joints import JointPublisher
from caprig.sim.world import TICK, World

_LOOKING_FOR_OTHERS = 1.0
_MOST_TICKS_AT_ONCE = 5
_TICKS_KEPT = 500
_NOTABLE_LAG = 0.08
"""About half of the age at which a gate takes joint readings for stale."""


class SimCell:
    """`grade` says whether the scene's goal is truly met."""

    def __init__(
        self, node: Any, world: World, grade: Callable[[], bool | None], painter: Painter | None = None
    ) -> None:
        self._node, self._world, self._grade, cell = node, world, grade, world.cell
        spin_until(node, lambda: servers_of(node, cell.live.controller), _LOOKING_FOR_OTHERS)
        self._require_alone(own=0)
        self._conditions = conditions = Conditions()
        node.add_on_set_parameters_callback(self._set)
        self._declare()
        quirks = quirks_of(cell.live)
        self._controller = Controller(world, quirks, conditions)
        self._arm = ArmServer(node, cell, self._controller, conditions)
        self._gripper = GripperServer(
            node, cell.live.gripper, Fingers(world, quirks, conditions), quirks, conditions
        )
        self._joints = JointPublisher(node, cell, quirks, conditions)
        self._cameras = [
            CameraPublisher(node, world, k, conditions, painter) for k in range(len(world.cameras))
        ]
        node.create_service(Trigger, names.TRUTH, self._tell_truth)
        node.create_timer(0.5, lambda: self._require_alone(own=1))
        self._epoch = self._last_moved = self._worst_lag = 0.0
        self._hardest = np.zeros(len(cell.arm.joints))

    def run(self) -> None:
        # The camera's thread must hand the interpreter back promptly.
        sys.setswitchinterval(0.0005)
        forestall_pauses()
        self._epoch = clock_of(self._node) - self._world.now()
        try:
            while True:
                behind = clock_of(self._node) - self._epoch - self._world.now()
                self._report_lag(behind)
                for _ in range(min(int(behind / TICK), _MOST_TICKS_AT_ONCE)):
                    self._tick()
                self._node.executor.spin_once(timeout_sec=TICK - behind if behind < TICK else 0.0)
        finally:
            for camera in self._cameras:
                camera.close()

    def _report_lag(self, behind: float) -> None:
        """As it begins and each time that it doubles, so that a stop by the gate has its explanation."""
        if behind > max(_NOTABLE_LAG, 2 * self._worst_lag):
            self._worst_lag = behind
            self._node.get_logger().warning(
                f"fell {behind:.2f} s behind real time, so the gate may stop the arm. Is this computer busy?"
            )
        elif behind < TICK:
            self._worst_lag = 0.0

    def _require_alone(self, own: int) -> None:
        if servers_of(self._node, action := self._world.cell.live.controller) > own:
            raise InputError(
                f"{action} is served by other drivers. Give the simulation its own ROS_DOMAIN_ID."
            )

    def _tick(self) -> None:
        world, before = self._world, self._world.state()
        began = self._epoch + world.now() + self._conditions.clock_skew
        self._controller.drive(began)
        state = world.state()
        self._hardest = np.maximum(self._hardest, np.abs(state.velocities - before.velocities) / TICK)
        if np.abs(state.velocities).max() > 0.01:
            self._last_moved = began + TICK
        self._joints.publish(replace(state, efforts=world.torques()), began + TICK, self._controller.scaling)
        for camera in self._cameras:
            camera.tick(began + TICK)
        self._arm.tick()
        self._gripper.tick()
        if len(world.history) > _TICKS_KEPT:
            world.forget()

    def _tell_truth(self, _: Any, response: Any) -> Any:
        state = self._world.state()
        truth = {
            "version": 1,
            "time": self._epoch + self._world.now(),
            "positions": state.positions.tolist(),
            "width": state.width,
            "last_moved": self._last_moved,
            "hardest_accelerations": self._hardest.tolist(),
            "goals": self._arm.goals,
            "latest_goals": self._arm.latest_goals,
            "most_held": self._arm.most_held,
            "objects": {name: thing.solid.position.tolist() for name, thing in self._world.truth().items()},
            "success": self._grade(),
        }
        response.success, response.message = True, json.dumps(truth)
        return response

    def _declare(self) -> None:
        try:
            for name, default in asdict(self._conditions).items():
                self._node.declare_parameter(name, default)
        except ParameterException as error:
            raise InputError(f"A parameter of the simulated cell is wrong: {error}") from error

    def _set(self, parameters: list[Any]) -> Any:
        for parameter in parameters:
            if (choices := CHOICES.get(parameter.name)) and parameter.value not in choices:
                return SetParametersResult(successful=False, reason=f"choose from {', '.join(choices)}")
            if parameter.name == "speed_slider" and not 0 <= parameter.value <= 100:
                return SetParametersResult(successful=False, reason="it goes from 0 to 100")
        for parameter in parameters:
            if hasattr(self._conditions, parameter.name):
                setattr(self._conditions, parameter.name, parameter.value)
        return SetParametersResult(successful=True)
