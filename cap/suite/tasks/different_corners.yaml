variables:
  a, b, c, d, e: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: put all the blocks in different corners
goal: |
  Condition("each block is in a corner of its own",
            lambda: len(find_all("block")) == sum(
                any(is_at(block, at(corner)) for block in find_all("block"))
                for corner in ("top left corner", "top right corner", "bottom left corner", "bottom right corner")),
            find_all("block"))
objects:
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $d block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $b bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $e bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
