variables:
  color, a, b, c, d: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: put all the blocks in the $color bowl
goal: |
  [is_at(block, inside("$color bowl")) for block in find_all("block")]
objects:
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $color block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $color bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $d bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
