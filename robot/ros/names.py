"""The ROS names that caprig offers. All their types are standard ones."""

GATE = "caprig_gate"
FOLLOW = f"/{GATE}/follow_joint_trajectory"
GRIP = f"/{GATE}/gripper_command"
ARM, DISARM, STOP, RESET = (f"/{GATE}/{verb}" for verb in ("arm", "disarm", "stop", "reset"))
HEARTBEAT = f"/{GATE}/heartbeat"
STATUS = f"/{GATE}/status"

EXECUTOR = "caprig_executor"
GO = f"/{EXECUTOR}/go"

SIM_CELL = "caprig_sim_cell"
TRUTH = f"/{SIM_CELL}/truth"


def call_command(service: str) -> str:
    return f"`ros2 service call {service} std_srvs/srv/Trigger`"
