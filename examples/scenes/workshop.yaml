objects:
  - {name: red block, shape: box, size: [0.04, 0.04, 0.04], color: red}
  - {name: green block, shape: box, size: [0.035, 0.035, 0.035], color: green}
  - {name: blue block, shape: box, size: [0.04, 0.04, 0.04], color: blue}
  - {name: orange block, shape: box, size: [0.05, 0.05, 0.05], color: orange}
  - {name: yellow bowl, shape: bowl, size: [0.15, 0.15, 0.04], color: yellow}
