version: 1
urdf: panda.urdf
joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
home: [0, -0.6, 0, -2.35, 0, 1.75, 0.785]
max_velocity: [2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61]
max_acceleration: [15, 7.5, 10, 12.5, 15, 20, 20]
max_jerk: [7500, 3750, 5000, 6250, 7500, 10000, 10000]
friction: [0.27, 0.44, 0.32, 0.64, 0.42, 0.15, 0.28]  # Gaz and others, RA-L 2019
servo: {stiffness: [3000, 3000, 3000, 2500, 2500, 2000, 2000]}  # libfranka's usual joint impedance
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
