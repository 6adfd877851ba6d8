variables:
  a, b, c, d, e: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
  direction: [horizontal, vertical, diagonal]
instruction: put all the blocks in a $direction line
goal: lined_up(find_all("block"), "$direction")
objects:
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $d block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $b bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $e bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
