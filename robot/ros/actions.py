"""Both ends of an action, for a single thread that polls and never blocks."""

import uuid
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import GoalEvent
from unique_identifier_msgs.msg import UUID

from caprig.robot.ros.goals import GoalHandle, Status

_RESULTS_KEPT = 10
_ENDINGS: dict[int, Status] = {
    GoalStatus.STATUS_SUCCEEDED: "succeeded",
    GoalStatus.STATUS_CANCELED: "cancelled",
}


def servers_of(node: Any, action: str) -> int:
    return int(node.count_publishers(f"{action}/_action/status"))


class Caller:
    def __init__(self, node: Any, action: Any, name: str) -> None:
        self._node, self._name, self._client = node, name, ActionClient(node, action, name)
        # A goal that has not been answered yet has no handle to cancel it by.
        self._cancelling = node.create_client(CancelGoal, f"{name}/_action/cancel_goal")

    def is_ready(self) -> bool:
        """With two servers, such as a simulated cell beside a real one, both would obey."""
        return bool(self._client.server_is_ready()) and servers_of(self._node, self._name) == 1

    def is_served(self) -> bool:
        return servers_of(self._node, self._name) > 0

    def call(self, goal: Any, with_feedback: bool = False) -> GoalHandle:
        identity = uuid.uuid4()
        handle = GoalHandle(id=identity.hex)

        def heard(message: Any) -> None:
            handle.feedback = message.feedback

        def ended(future: Any) -> None:
            response = future.result()
            handle.result, handle.status = response.result, _ENDINGS.get(response.status, "aborted")

        def answered(future: Any) -> None:
            answer = future.result()
            handle.status = "accepted" if answer.accepted else "rejected"
            if answer.accepted:
                answer.get_result_async().add_done_callback(ended)

        sending = self._client.send_goal_async(
            goal, heard if with_feedback else None, UUID(uuid=list(identity.bytes))
        )
        sending.add_done_callback(answered)
        return handle

    def cancel(self, handle: GoalHandle | None = None) -> None:
        """That goal, or every goal of the server."""
        request = CancelGoal.Request()
        if handle:
            request.goal_info.goal_id = UUID(uuid=list(bytes.fromhex(handle.id)))
        self._cancelling.call_async(request)


class Order:
    """An accepted goal, which its server ends whenever it is ready to.

    rclpy executes it only then: a coroutine that waited in its executor would starve every other callback.
    """

    def __init__(self, handle: Any) -> None:
        self._handle, self.message = handle, handle.request
        self.id = bytes(handle.goal_id.uuid).hex()

    @property
    def is_cancelled(self) -> bool:
        return bool(self._handle.is_cancel_requested)

    def feed_back(self, feedback: Any) -> None:
        self._handle.publish_feedback(feedback)

    def end(self, status: Status, result: Any) -> None:
        self._handle.execute(lambda _: self._ended(status, result))

    def _ended(self, status: str, result: Any) -> Any:
        if status == "cancelled":
            if not self.is_cancelled:
                # rclpy, like rclcpp, lets only a goal that is being cancelled end so.
                self._handle._update_state(GoalEvent.CANCEL_GOAL)
            self._handle.canceled()
        else:
            (self._handle.succeed if status == "succeeded" else self._handle.abort)()
        return result


def serve(
    node: Any,
    action: Any,
    name: str,
    take: Callable[[Order], None],
    accepts: Callable[[Any], bool] = lambda _: True,
) -> Any:
    return ActionServer(
        node,
        action,
        name,
        execute_callback=lambda _: None,
        goal_callback=lambda goal: GoalResponse.ACCEPT if accepts(goal) else GoalResponse.REJECT,
        handle_accepted_callback=lambda handle: take(Order(handle)),
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        result_timeout=_RESULTS_KEPT,
    )
