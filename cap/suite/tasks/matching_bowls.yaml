variables:
  a, b, c, d: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: put the blocks in the bowls with matching colors
goal: |
  [is_at(block, inside(find("bowl", block.color))) for block in find_all("block")]
objects:
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $d block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $b bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $c bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $d bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
