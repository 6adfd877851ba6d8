# robosuite's table arena, for Lift and Stack.
version: 1
arm: panda.yaml
base_height: 0.112
camera:  # agentview
  position: [1.06, 0, 0.55]
  look_at: [0.351936, 0, -0.156148]
  width: 320
  height: 240
  focal_length: 289.706
  noiseless: true
work_area: {x: [0.42, 0.7], y: [-0.2, 0.2]}
workspace: {x: [0.18, 0.94], y: [-0.38, 0.38], z: [0, 0.8]}
max_tool_speed: 1.0
