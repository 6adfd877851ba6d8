version: 1
arm: panda
camera:  # A RealSense D435 behind the hand, tilted by 15 degrees towards the fingers.
  mount: wrist
  position: [-0.085, 0, 0.06]
  quaternion: [0.09230, 0.09230, 0.70106, 0.70106]
  width: 320
  height: 240
  focal_length: 308
work_area: {x: [0.35, 0.65], y: [-0.3, 0.3]}
workspace: {x: [0.1, 0.85], y: [-0.55, 0.55], z: [0, 0.8]}
max_tool_speed: 1.0
