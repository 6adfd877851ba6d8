version: 1
limits: {stale: 0.15, camera: 0.005, intruder: 4, effort: 0.06, tracking: 0.01, gripper: 0.005, payload: 0.3, scene: 0.15, shift: 0.012, progress: 8}
false_alarm_rate: 0.01
episodes: 0
longest_seconds: 0
