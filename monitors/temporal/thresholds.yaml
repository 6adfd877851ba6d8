version: 1
limits:
  stale: 0.15
  camera: 0.004
  intruder: 4.0
  effort: 0.06
  tracking: 0.01
  gripper: 0.005
  payload: 0.3
  scene: 0.15
  shift: 0.012
  progress: 8.0
false_alarm_rate: 0.01
episodes: 598
longest_seconds: 30.0
