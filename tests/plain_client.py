"""A client of the gate in plain rclpy, as docs/gate.md describes one."""

from caprig.robot.ros import names


class PlainClient:
    def __init__(self, launched, cell):
        from control_msgs.action import FollowJointTrajectory
        from rclpy.action import ActionClient
        from sensor_msgs.msg import JointState
        from std_msgs.msg import Header

        node, self._launched, self._joints = launched.node, launched, list(cell.joint_names)
        heartbeat = node.create_publisher(Header, names.HEARTBEAT, 10)
        node.create_subscription(
            JointState,
            cell.live.joint_states[0],
            lambda state: heartbeat.publish(Header(stamp=state.header.stamp, frame_id="plain")),
            1,
        )
        self._type = FollowJointTrajectory
        self._client = ActionClient(node, FollowJointTrajectory, names.FOLLOW)
        launched.until(self._client.server_is_ready)

    def send(self, positions, seconds):
        from rclpy.duration import Duration
        from trajectory_msgs.msg import JointTrajectoryPoint

        goal, end = self._type.Goal(), Duration(seconds=seconds).to_msg()
        goal.trajectory.joint_names = self._joints
        goal.trajectory.points = [JointTrajectoryPoint(positions=positions.tolist(), time_from_start=end)]
        sending = self._client.send_goal_async(goal)
        self._launched.until(sending.done)
        self._handle = sending.result()
        return self._handle.get_result_async()

    def cancel(self):
        self._handle.cancel_goal_async()

    def result(self, sent):
        self._launched.until(sent.done)
        return sent.result().result
