instruction: set out the red, green and blue blocks evenly on a circle of 9 cm round (0.42, 0)
goal: >
  [is_at("red block", at((0.33, 0))), is_at("green block", at((0.465, -0.078))), is_at("blue block", at((0.465, 0.078)))]
objects:
  - {name: red block, shape: box, size: 0.04, region: {x: [0.56, 0.66], y: [-0.3, 0.3]}}
  - {name: blue block, shape: box, size: 0.04, region: {x: [0.56, 0.66], y: [-0.3, 0.3]}}
  - {name: green block, shape: box, size: 0.04, region: {x: [0.56, 0.66], y: [-0.3, 0.3]}}
