# A tray's walls are 4 mm thick, so the hole is 32 mm across and 26 to 36 mm deep, and the peg is 30 mm across.
variables:
  shape: [cylinder, box]
  color, target, a, b: [blue, red, green, orange, yellow, pink, cyan, brown, purple]
instruction: insert the $color peg into the $target socket
goal: is_at("$color peg", inside("$target socket"))
objects:
  - {name: $color peg, shape: $shape, size: [0.03, 0.03, [0.07, 0.09]]}
  - {name: $target socket, shape: tray, size: [0.04, 0.04, [0.03, 0.04]], yaw: [-0.78, 0.78], fixed: true}
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04, count: [0, 1]}
