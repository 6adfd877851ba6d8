version: 1
arm: panda
cameras:
  - {name: front, position: [1.06, 0, 0.73], look_at: [0.5, 0, 0.03], width: 320, height: 240, focal_length: 308}
  - name: hand
    mount: wrist
    position: [-0.085, 0, 0.06]
    quaternion: [0.09230, 0.09230, 0.70106, 0.70106]
    width: 320
    height: 240
    focal_length: 308
work_area: {x: [0.35, 0.65], y: [-0.3, 0.3]}
workspace: {x: [0.1, 0.85], y: [-0.55, 0.55], z: [0, 0.8]}
max_tool_speed: 1.0
