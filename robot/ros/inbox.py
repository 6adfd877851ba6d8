"""Topics that are read when they are wanted.

Drivers publish joint states at up to 1 kHz. Waking a Python executor for each would take most of a core, and
images would hold up everything behind them.
"""

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from caprig.robot.ros.drivers import Drivers
from caprig.robot.ros.messages import seconds
from caprig.robot.ros.readings import JointMessage


class Inbox:
    """By default it is best effort, which matches every publisher."""

    def __init__(self, node: Any, kind: Any, topic: str, depth: int, qos: Any = None) -> None:
        self._node, self.topic, self._kind, self._depth = node, topic, kind, depth
        qos = qos or QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        # The executor leaves alone what is in a group that counts as busy.
        self._group = MutuallyExclusiveCallbackGroup()
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group
        )
        self._group.beginning_execution(self._subscription)

    def drain(self) -> Iterator[Any]:
        """What has come since the last time, oldest first."""
        for _ in range(2 * self._depth):
            with self._subscription.handle:
                taken = self._subscription.handle.take_message(self._kind, False)
            if taken is None:
                return
            yield taken[0]

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


def joint_message(topic: str, message: Any) -> JointMessage:
    stamp = seconds(message.header.stamp)
    return JointMessage(topic, stamp, message.name, message.position, message.velocity, message.effort)


class JointInbox:
    def __init__(self, node: Any, drivers: Drivers) -> None:
        topics = dict.fromkeys((*drivers.joint_states, *drivers.gripper_states))
        self._inboxes = [Inbox(node, JointState, topic, 50) for topic in topics]

    def drain(self) -> Iterator[JointMessage]:
        for inbox in self._inboxes:
            yield from (joint_message(inbox.topic, message) for message in inbox.drain())
