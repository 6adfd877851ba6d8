instruction: build a tower with the blue block lowest, then the green cylinder, then the red block
goal: is_at("green cylinder", on("blue block")) & is_at("red block", on("green cylinder"))
objects:
  - {name: red block, shape: box, size: {min: 0.025, max: 0.06}, color: red}
  - {name: blue block, shape: box, size: {min: 0.025, max: 0.06}, color: blue}
  - {name: green cylinder, shape: cylinder, size: {min: [0.025, 0.025, 0.025], max: [0.06, 0.06, 0.06]}, color: green}
  - {name: yellow block, shape: box, size: {min: 0.025, max: 0.06}, color: yellow}
