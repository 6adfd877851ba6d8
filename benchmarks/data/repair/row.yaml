instruction: set out the red, green and blue blocks at x = 0.4, 10 cm apart from y = -0.1
goal: >
  [is_at(f"{color} block", at((0.4, y))) for color, y in (("red", -0.1), ("green", 0), ("blue", 0.1))]
objects:
  - {name: red block, shape: box, size: 0.04, region: {x: [0.5, 0.65], y: [-0.3, 0.3]}}
  - {name: blue block, shape: box, size: 0.04, region: {x: [0.5, 0.65], y: [-0.3, 0.3]}}
  - {name: green block, shape: box, size: 0.04, region: {x: [0.5, 0.65], y: [-0.3, 0.3]}}
