# The roof leaves no room for a hand from above.
variables:
  thing: [can, carton]
instruction: take the $thing off the shelf and put it at the right side of the table
goal: is_at("$thing", at("right side")) & upright("$thing")
objects:
  - {name: shelf, shape: box, size: [0.26, 0.14, 0.012], position: [0.52, 0.28, 0.1], color: brown, fixed: true}
  - {name: roof, shape: box, size: [0.26, 0.14, 0.012], position: [0.52, 0.28, 0.32], color: gray, fixed: true}
  - {name: wall, shape: box, size: [0.26, 0.012, 0.326], position: [0.52, 0.356, 0.163], color: brown, fixed: true}
  - {name: can, file: builtin:can, on_top_of: shelf, position: [[0.43, 0.46], [0.25, 0.28]]}
  - {name: carton, file: builtin:carton, on_top_of: shelf, position: [[0.58, 0.61], [0.255, 0.28]], yaw: [-0.3, 0.3]}
  - {name: apple, file: builtin:apple, region: {x: [0.38, 0.62], y: [-0.28, 0.05]}}
