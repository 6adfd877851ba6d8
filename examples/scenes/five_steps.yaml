instruction: build a tower on the blue block, and put the rest in the bowl
goal: >
  [is_at("green block", on("blue block")), is_at("red block", on("green block"))]
  + [is_at(name, inside("bowl")) for name in ("yellow block", "orange block", "cyan cylinder")]
objects:
  - {name: blue block, shape: box, size: {min: 0.04, max: 0.06}, color: blue}
  - {name: green block, shape: box, size: {min: 0.03, max: 0.05}, color: green}
  - {name: red block, shape: box, size: {min: 0.025, max: 0.06}, color: red}
  - {name: yellow block, shape: box, size: {min: 0.025, max: 0.05}, color: yellow}
  - {name: orange block, shape: box, size: {min: 0.025, max: 0.05}, color: orange}
  - {name: cyan cylinder, shape: cylinder, size: {min: [0.025, 0.025, 0.025], max: [0.05, 0.05, 0.05]}, color: cyan}
  - {name: purple bowl, shape: bowl, size: [0.15, 0.15, 0.04], color: purple}
