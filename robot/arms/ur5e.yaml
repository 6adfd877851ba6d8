version: 1
urdf: ur5e.urdf
home: [-0.38, -1.9, 1.55, -1.221, -1.571, -0.38]
# Universal Robots publishes neither of these limits.
max_acceleration: 8
max_jerk: 500
servo: {lag: 0.03}  # the look-ahead of the driver's servoj
gripper: {model: robotiq_2f85, link: tool0, rpy: [0, 0, -1.57079633]}
