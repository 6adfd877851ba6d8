variables:
  color, other, a, b, c: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: put all the blocks in the $color bowl
goal: |
  [is_at(block, inside("$color bowl")) for block in find_all("block")]
objects:
  - {name: $color bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $other bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $a block, shape: box, size: 0.04, on_top_of: $color bowl}
  - {name: $b block, shape: box, size: 0.04, on_top_of: $other bowl}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $other block, shape: box, size: 0.04, count: [0, 1]}
