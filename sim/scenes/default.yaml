version: 1
objects:
  - {name: red block, shape: box, size: [0.04, 0.04, 0.04], color: red}
  - {name: green block, shape: box, size: [0.04, 0.04, 0.04], color: green}
  - {name: blue block, shape: box, size: [0.04, 0.04, 0.04], color: blue}
  - {name: yellow block, shape: box, size: [0.04, 0.04, 0.04], color: yellow}
  - {name: red bowl, shape: bowl, size: [0.14, 0.14, 0.04], color: red}
  - {name: green bowl, shape: bowl, size: [0.14, 0.14, 0.04], color: green}
  - {name: blue bowl, shape: bowl, size: [0.14, 0.14, 0.04], color: blue}
  - {name: yellow bowl, shape: bowl, size: [0.14, 0.14, 0.04], color: yellow}
