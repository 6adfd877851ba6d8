version: 1
urdf: fr3.urdf
home: [0, -0.6, 0, -2.35, 0, 1.75, 0.785]
max_acceleration: 10
max_jerk: 5000
gripper: {model: franka_hand, link: fr3_link8, rpy: [0, 0, -0.78539816]}
