# The roof leaves no room for a hand from above.
variables:
  thing: [can, carton, bottle]
instruction: put the $thing on the shelf
goal: is_at("$thing", on("shelf")) & upright("$thing")
objects:
  - {name: shelf, shape: box, size: [0.26, 0.14, 0.012], position: [0.52, 0.28, 0.1], color: brown, fixed: true}
  - {name: roof, shape: box, size: [0.26, 0.14, 0.012], position: [0.52, 0.28, 0.32], color: gray, fixed: true}
  - {name: wall, shape: box, size: [0.26, 0.012, 0.326], position: [0.52, 0.356, 0.163], color: brown, fixed: true}
  - {name: can, file: builtin:can, region: {x: [0.38, 0.62], y: [-0.28, 0.05]}}
  - {name: carton, file: builtin:carton, region: {x: [0.38, 0.62], y: [-0.28, 0.05]}}
  - {name: bottle, file: builtin:bottle, region: {x: [0.38, 0.62], y: [-0.28, 0.05]}}
