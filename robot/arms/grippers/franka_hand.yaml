mass: 0.73
palm: [0.063, 0.208, 0.066]
finger: [0.02, 0.014, 0.046]
tool_offset: 0.1034
max_width: 0.078  # its driver aborts a goal above the homed width, which is a little under 0.08
speed: 0.1
force: 30
max_force: 70
