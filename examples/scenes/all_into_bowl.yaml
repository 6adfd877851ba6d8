instruction: put all the blocks and the cylinder in the yellow bowl
goal: '[is_at(thing, inside("yellow bowl")) for thing in find_all("block") + find_all("cylinder")]'
objects:
  - {name: block, count: 3, shape: box, size: {min: 0.025, max: 0.06}, color: [red, blue, yellow, orange, purple]}
  - {name: green cylinder, shape: cylinder, size: {min: [0.025, 0.025, 0.025], max: [0.06, 0.06, 0.06]}, color: green}
  - {name: yellow bowl, shape: bowl, size: [0.16, 0.16, 0.04], color: yellow}
