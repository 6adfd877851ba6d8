instruction: stack the green block on the blue one, and the red one on top
goal: >
  [is_at("green block", on("blue block")), is_at("red block", on("green block"))]
objects:
  - {name: red block, shape: box, size: {min: 0.035, max: 0.05}}
  - {name: blue block, shape: box, size: {min: 0.04, max: 0.05}}
  - {name: green block, shape: box, size: {min: 0.035, max: 0.05}}
