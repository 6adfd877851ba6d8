instruction: pick up the red block
goal: holding("red block") & is_at("blue block", at("free spot"))
objects:
  - {name: red block, shape: box, size: {min: 0.025, max: 0.06}, color: red}
  - {name: blue block, shape: box, size: {min: 0.025, max: 0.06}, color: blue, on_top_of: red block}
  - {name: green cylinder, shape: cylinder, size: {min: [0.025, 0.025, 0.025], max: [0.06, 0.06, 0.06]}, color: green}
  - {name: yellow bowl, shape: bowl, size: [0.14, 0.14, 0.04], color: yellow}
