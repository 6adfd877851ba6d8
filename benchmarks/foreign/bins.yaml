# robosuite's bins arena, for PickPlaceCan. The bins' floors are the table.
version: 1
arm: panda.yaml
base_height: 0.092
camera:  # agentview
  position: [1.5, 0.1, 0.93]
  look_at: [0.791936, 0.1, 0.223852]
  width: 480
  height: 360
  focal_length: 434.558
  noiseless: true
work_area: {x: [0.45, 0.75], y: [-0.35, 0.05]}
workspace: {x: [0.2, 0.85], y: [-0.45, 0.68], z: [0, 0.8]}
max_tool_speed: 1.0
fixed:
  - {name: first bin's right wall, size: [0.42, 0.02, 0.1], position: [0.6, -0.4, 0.03]}
  - {name: first bin's left wall, size: [0.42, 0.02, 0.1], position: [0.6, 0.1, 0.03]}
  - {name: first bin's near wall, size: [0.02, 0.5, 0.1], position: [0.4, -0.15, 0.03]}
  - {name: first bin's far wall, size: [0.02, 0.5, 0.1], position: [0.8, -0.15, 0.03]}
  - {name: second bin's right wall, size: [0.42, 0.02, 0.1], position: [0.6, 0.13, 0.03]}
  - {name: second bin's left wall, size: [0.42, 0.02, 0.1], position: [0.6, 0.63, 0.03]}
  - {name: second bin's near wall, size: [0.02, 0.5, 0.1], position: [0.4, 0.38, 0.03]}
  - {name: second bin's far wall, size: [0.02, 0.5, 0.1], position: [0.8, 0.38, 0.03]}
  - {name: divider along x, size: [0.4, 0.02, 0.1], position: [0.6, 0.38, 0.03]}
  - {name: divider along y, size: [0.02, 0.5, 0.1], position: [0.6, 0.38, 0.03]}
