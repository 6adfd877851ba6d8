version: 1
urdf: panda.urdf
joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
home: [0, -0.6, 0, -2.35, 0, 1.75, 0.785]
max_velocity: [2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61]
max_acceleration: [15, 7.5, 10, 12.5, 15, 20, 20]
max_jerk: [7500, 3750, 5000, 6250, 7500, 10000, 10000]
gripper:
  link: panda_link7
  position: [0, 0, 0.107]
  rpy: [0, 0, -0.78539816]
  mass: 0.73
  palm: [0.063, 0.208, 0.066]
  finger: [0.02, 0.014, 0.046]
  tool_offset: 0.1034
  max_width: 0.08
  speed: 0.1
  force: 30
  max_force: 70
