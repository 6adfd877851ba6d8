# The palm holds the open linkage; the fingers have their closed length.
mass: 0.75
palm: [0.076, 0.172, 0.127]
finger: [0.032, 0.016, 0.048]
tool_offset: 0.166
max_width: 0.084
speed: 0.1
force: 30
max_force: 30
