# robosuite's Panda has the published kinematics. Its hand is measured from its meshes.
version: 1
urdf: ../../robot/arms/panda.urdf
home: [0, -0.6, 0, -2.35, 0, 1.75, 0.785]
max_velocity: [2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0]
max_turn_speed: 1.2  # at 1.7 rad/s, the air's drag on its hand takes the last motor's whole torque
max_acceleration: [10, 7.5, 10, 12.5, 15, 10, 12]  # what its motors can give its heavy rotors
max_jerk: [7500, 3750, 5000, 6250, 7500, 10000, 10000]
servo: {stiffness: [4000, 4000, 4000, 4000, 1000, 1000, 500]}
gripper:
  link: panda_link7
  position: [0, 0, 0.0805]
  rpy: [0, 0, -0.78539816]
  mass: 0.73
  palm: [0.063, 0.208, 0.092]
  finger: [0.021, 0.026, 0.0403]
  tool_offset: 0.123
  max_width: 0.08
  speed: 0.1
  force: 20
  max_force: 20
