# An xArm6 with its gripper under xarm_ros2, and a RealSense.
version: 1
arm: xarm6
gripper: {tool_offset: 0.166}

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
  joint_states: /xarm/joint_states  # start the driver with report_type:=dev, for 100 Hz
  joints: [joint1, joint2, joint3, joint4, joint5, joint6]
  efforts: ignored
  controller: /xarm6_traj_controller/follow_joint_trajectory
  gripper:
    action: /xarm_gripper/gripper_action
    type: GripperCommand
    joint: drive_joint
    joint_states: /joint_states  # the driver itself reports the gripper only while it moves
    widths: [[0, 0.084], [0.2, 0.0665], [0.4, 0.0472], [0.6, 0.0264], [0.85, 0]]
  camera:  # realsense-ros, with align_depth.enable:=true enable_sync:=true and 640x480 colour
    color: /camera/camera/color/image_raw
    depth: /camera/camera/aligned_depth_to_color/image_raw
    info: /camera/camera/color/camera_info
