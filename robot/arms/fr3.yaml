version: 1
urdf: fr3.urdf
home: [0, -0.6, 0, -2.35, 0, 1.75, 0.785]
max_acceleration: 10
max_jerk: 5000
speed_near_limits:
  deceleration: [6, 2.585, 3.5, 4, 17, 5.5, 17]
  offset: [0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35]
friction: [0.9, 1.3, 1.0, 1.3, 0.8, 0.5, 0.4]  # assumed: Franka publishes none
servo:  # fr3_arm_controller, as franka_fr3_moveit_config sets it up
  control: effort
  stiffness: [600, 600, 600, 600, 250, 150, 50]
  damping: [30, 30, 30, 30, 10, 10, 5]
gripper: {model: franka_hand, link: fr3_link8, rpy: [0, 0, -0.78539816]}
