"""What is there in a live cell, taken down without judging it."""

from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, JointState
from std_msgs.msg import Float64

from caprig.robot.model.cell import Cell
from caprig.robot.ros import names
from caprig.robot.ros.inbox import Inbox
from caprig.robot.ros.messages import clock_of, seconds
from caprig.robot.ros.preflight import Preflight
from caprig.robot.ros.preflight_inbox import PreflightInbox
from caprig.robot.ros.sensors import image_inbox, spin_until
from caprig.robot.ros.status import LATCHED, GateStatus

_SETTLING, LISTENING = 0.5, 1.5
_IMAGES_KEPT = 8


@dataclass
class Topic:
    types: list[str]
    publishers: list[str]
    subscribers: list[str]
    best_effort: bool
    messages: list[Any] = field(default_factory=list)
    """Of images, only the last few."""
    stamps: list[float] = field(default_factory=list)
    ages: list[float] = field(default_factory=list)
    """From each stamp to the message's arrival."""


@dataclass(frozen=True)
class GraphSnapshot:
    topics: dict[str, Topic]
    """Every topic, those of actions too. Only the cell's own have been listened to."""
    gate: GateStatus | None
    now: float
    preflight: Preflight


def take_snapshot(node: Any, cell: Cell, patience: float) -> GraphSnapshot:
    """It waits up to `patience` seconds for all that the cell names to appear."""
    drivers, cameras = cell.live, [cell.topics_of(camera) for camera in cell.all_cameras]
    pictures = [topic for camera in cameras for topic in (camera.color, camera.depth)]
    kinds = dict.fromkeys((*drivers.joint_states, *drivers.gripper_states), JointState) | {
        camera.info: CameraInfo for camera in cameras
    }
    kinds |= {drivers.speed_slider: Float64} if drivers.speed_slider else {}
    actions = [f"{action}/_action/status" for action in (drivers.controller, drivers.gripper.action)]
    wanted = [*kinds, *pictures, *actions, names.STATUS]
    spin_until(node, lambda: all(map(node.count_publishers, wanted)), patience)
    checks = PreflightInbox(node, cell)
    spin_until(node, checks.listen, _SETTLING)
    topics = {name: _described(node, name, types) for name, types in node.get_topic_names_and_types()}

    def offers(name: str, kind: str) -> bool:
        return name in topics and [found.rsplit("/")[-1] for found in topics[name].types] == [kind]

    inboxes = [Inbox(node, kind, name, 50) for name, kind in kinds.items() if offers(name, kind.__name__)]
    images = [image_inbox(node, name) for name in pictures if offers(name, "Image")]
    statuses = Inbox(node, DiagnosticStatus, names.STATUS, LATCHED.depth, LATCHED)

    def listen() -> None:
        checks.read_command()
        checks.listen()
        for inbox in (*inboxes, *images):
            topic = topics[inbox.topic]
            for message in inbox.drain():
                topic.messages = [*topic.messages[-_IMAGES_KEPT if inbox in images else 0 :], message]
                if hasattr(message, "header"):
                    topic.stamps.append(seconds(message.header.stamp))
                    topic.ages.append(clock_of(node) - topic.stamps[-1])
                if inbox.topic in drivers.joint_states:
                    checks.preflight.hear_stamp(topic.stamps[-1], clock_of(node))

    spin_until(node, listen, LISTENING)
    now = clock_of(node)
    checks.close()
    gate = [GateStatus.read(message) for message in statuses.drain()]
    for inbox in (*inboxes, *images, statuses):
        inbox.close()
    return GraphSnapshot(topics, gate[-1] if gate else None, now, checks.preflight)


def _described(node: Any, name: str, types: list[str]) -> Topic:
    publishers, subscribers = (
        node.get_publishers_info_by_topic(name),
        node.get_subscriptions_info_by_topic(name),
    )
    return Topic(
        types,
        [end.node_name for end in publishers],
        [end.node_name for end in subscribers],
        any(end.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for end in publishers),
    )
