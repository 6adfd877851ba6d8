variables:
  color, target, a: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: stack the two $color blocks on the $target block
goal: |
  [stacked(find_all("block", "$color") + [find("$target block")]), is_at("$target block", at("free spot"))]
objects:
  - {name: $color block, shape: box, size: 0.04, count: 2}
  - {name: $target block, shape: box, size: 0.04}
  - {name: $a block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $color bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
