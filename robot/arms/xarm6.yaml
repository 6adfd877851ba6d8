version: 1
urdf: xarm6.urdf
home: [0, -0.35, -1.35, 0, 1.7, 0]
max_acceleration: 10
max_jerk: 500
servo: {lag: 0.03}  # assumed: UFactory publishes none
gripper: {model: xarm_gripper, link: link_eef}
