"""The gripper's action."""

from typing import Any

from caprig.robot.ros.actions import Order, serve
from caprig.robot.ros.drivers import GripperDriver
from caprig.robot.ros.gate.requests import GripGoal
from caprig.robot.ros.goals import GoalHandle
from caprig.robot.ros.messages import gripper_action, gripper_result, read_grip
from caprig.sim.drivers.fingers import Fingers
from caprig.sim.drivers.quirks import Conditions, Quirks


class GripperServer:
    def __init__(
        self, node: Any, driver: GripperDriver, fingers: Fingers, quirks: Quirks, conditions: Conditions
    ) -> None:
        self._driver, self._fingers, self._quirks, self._conditions = driver, fingers, quirks, conditions
        self._orders: dict[Order, GoalHandle] = {}
        self._server = serve(node, gripper_action(driver), driver.action, self._take, self._accepts)

    def tick(self) -> None:
        if any(order.is_cancelled and handle.status == "accepted" for order, handle in self._orders.items()):
            self._fingers.cancel()
        self._fingers.tick()
        for order, handle in list(self._orders.items()):
            if result := handle.result:
                del self._orders[order]
                at = result.width if self._quirks.result_is_width else self._driver.position_for(result.width)
                order.end(
                    handle.status, gripper_result(self._driver, at, result.reached_goal, result.stalled)
                )

    def _accepts(self, goal: Any) -> bool:
        return self._conditions.fault != "reject" and isinstance(read_grip(self._driver, goal), GripGoal)

    def _take(self, order: Order) -> None:
        goal = read_grip(self._driver, order.message)
        assert isinstance(goal, GripGoal)
        self._orders[order] = self._fingers.submit(self._driver.width_at(goal.position), goal.force)
