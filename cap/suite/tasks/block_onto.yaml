variables:
  color, target, c, d, e: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
  kind: [block, bowl]
instruction: pick up the $color block and place it on the $target $kind
goal: is_at("$color block", on("$target $kind"))
objects:
  - {name: $color block, shape: box, size: 0.04}
  - {name: $target block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $d block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $target bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $color bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $e bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
