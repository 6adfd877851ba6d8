# For robotiq.launch.xml. This is no cell file.
/gripper/controller_manager:
  ros__parameters:
    update_rate: 200
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    robotiq_activation_controller: {type: robotiq_controllers/RobotiqActivationController}
    robotiq_gripper_controller: {type: parallel_gripper_action_controller/GripperActionController}

/gripper/robotiq_gripper_controller:
  ros__parameters:
    joint: robotiq_85_left_knuckle_joint
    allow_stalling: true  # a grasp ends in a stall
    stall_timeout: 0.1
    # The names that the hardware exports. Without the first, every grasp has half of the full 235 N.
    max_effort_interface: robotiq_85_left_knuckle_joint/set_gripper_max_effort
    max_velocity_interface: robotiq_85_left_knuckle_joint/set_gripper_max_velocity
    max_effort: 40.0  # N
    max_velocity: 0.1  # m/s
