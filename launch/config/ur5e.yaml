# A UR5e under ur_robot_driver, a Robotiq 2F-85 under ros2_robotiq_gripper, and a RealSense.
version: 1
arm: ur5e
gripper: {tool_offset: 0.165}

# Measure these on your own table. The arm's base frame is the origin, and the table top is z = 0.
camera:  # `caprig calibrate` writes its pose. Frames are halved from the RealSense's 640x480.
  mount: fixed
  position: [1.06, 0, 0.73]
  look_at: [0.5, 0, 0.03]
  width: 320
  height: 240
  focal_length: 308
work_area: {x: [0.35, 0.65], y: [-0.3, 0.3]}
workspace: {x: [0.1, 0.85], y: [-0.55, 0.55], z: [0, 0.8]}
fixed: []
keep_out: []

max_tool_speed: 0.25
payload: {mass: 1.0, size: [0.08, 0.08, 0.08]}
gate: {tracking: 0.04, effort: 0.9, stale: 0.15, travel: 30, seconds: 600, refusals: 3}
sensor_delay: 0.15

drivers:
  joint_states: /joint_states
  joints: [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
  efforts: ignored  # the driver reports motor currents, unless use_currents_as_efforts:=false
  controller: /scaled_joint_trajectory_controller/follow_joint_trajectory
  speed_slider: /speed_scaling_state_broadcaster/speed_scaling
  gripper:  # as robotiq.launch.xml starts it
    action: /gripper/robotiq_gripper_controller/gripper_cmd
    joint_states: /gripper/joint_states
    type: ParallelGripperCommand
    joint: robotiq_85_left_knuckle_joint
    widths: [[0, 0.085], [0.2, 0.0662], [0.4, 0.0453], [0.6, 0.023], [0.7929, 0]]
  camera:  # realsense-ros, with align_depth.enable:=true enable_sync:=true and 640x480 colour
    color: /camera/camera/color/image_raw
    depth: /camera/camera/aligned_depth_to_color/image_raw
    info: /camera/camera/color/camera_info
