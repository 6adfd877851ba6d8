instruction: make the red block and the blue block change places
goal: >
  [is_at(a, at(find(b).position[:2])) for a, b in (("red block", "blue block"), ("blue block", "red block"))]
objects:
  - {name: red block, shape: box, size: {min: 0.035, max: 0.05}}
  - {name: blue block, shape: box, size: {min: 0.04, max: 0.05}}
  - {name: green block, shape: box, size: {min: 0.035, max: 0.05}}
