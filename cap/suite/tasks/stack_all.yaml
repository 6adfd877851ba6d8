variables:
  a, b, c, d, e, f: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: stack all the blocks
goal: stacked(find_all("block"))
objects:
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $d block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $e block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $b bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $f bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
