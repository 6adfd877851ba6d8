variables:
  color, target, a, b, c, d, e, f: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: put the $color block, which is hemmed in by others, in the $target bowl
goal: is_at("$color block", inside("$target bowl"))
objects:
  - {name: $color block, shape: box, size: 0.04, position: [0.5, -0.1], yaw: [-0.05, 0.05]}
  - {name: $a block, shape: box, size: 0.04, position: [[0.543, 0.55], [-0.105, -0.095]], yaw: [-0.05, 0.05]}
  - {name: $b block, shape: box, size: 0.04, position: [[0.45, 0.457], [-0.105, -0.095]], yaw: [-0.05, 0.05]}
  - {name: $c block, shape: box, size: 0.04, position: [[0.495, 0.505], [-0.057, -0.05]], yaw: [-0.05, 0.05]}
  - {name: $d block, shape: box, size: 0.04, position: [[0.495, 0.505], [-0.15, -0.143]], yaw: [-0.05, 0.05]}
  - {name: $e block, shape: box, size: 0.04, position: [[0.545, 0.56], [-0.055, -0.04]], yaw: [-0.05, 0.05], count: [0, 1]}
  - {name: $f block, shape: box, size: 0.04, position: [[0.44, 0.455], [-0.16, -0.145]], yaw: [-0.05, 0.05], count: [0, 1]}
  - {name: $target bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
