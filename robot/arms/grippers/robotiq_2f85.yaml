# With its 11 mm coupling. The palm holds the open linkage; the fingers have their closed length.
mass: 1.0
palm: [0.076, 0.152, 0.131]
finger: [0.028, 0.02, 0.043]
tool_offset: 0.165
max_width: 0.085
speed: 0.1
force: 40
max_force: 235
