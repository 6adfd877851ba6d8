instruction: put the red block and the green block in the bowl
goal: >
  [is_at(name, inside("bowl")) for name in ("red block", "green block")]
objects:
  - {name: red block, shape: box, size: {min: 0.035, max: 0.05}}
  - {name: blue block, shape: box, size: {min: 0.04, max: 0.05}}
  - {name: green block, shape: box, size: {min: 0.035, max: 0.05}}
  - {name: yellow bowl, shape: bowl, size: [0.18, 0.18, 0.03]}
