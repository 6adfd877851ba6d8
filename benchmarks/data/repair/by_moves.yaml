instruction: put the red block on the blue block
goal: >
  is_at("red block", on("blue block"))
objects:
  - {name: red block, shape: box, size: {min: 0.035, max: 0.05}}
  - {name: blue block, shape: box, size: {min: 0.04, max: 0.05}}
  - {name: green block, shape: box, size: {min: 0.035, max: 0.05}}
