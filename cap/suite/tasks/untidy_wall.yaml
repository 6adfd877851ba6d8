variables:
  color, target, a: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: put the $color block in the $target bowl, on the other side of the wall
goal: is_at("$color block", inside("$target bowl"))
objects:
  - {name: wall, shape: box, size: [0.3, 0.02, [0.12, 0.2]], color: white, position: [0.5, [-0.02, 0.02]], fixed: true}
  - {name: $color block, shape: box, size: 0.04, region: {x: [0.35, 0.65], y: [0.1, 0.3]}}
  - {name: $a block, shape: box, size: 0.04, region: {x: [0.35, 0.65], y: [0.1, 0.3]}, count: [0, 1]}
  - {name: $target bowl, shape: bowl, size: [0.14, 0.14, 0.04], region: {x: [0.39, 0.61], y: [-0.27, -0.15]}}
