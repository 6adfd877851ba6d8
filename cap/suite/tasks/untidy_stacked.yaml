variables:
  color, target, a, b, c: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
instruction: put the $color block, which is at the bottom of a tower, on the $target block
goal: is_at("$color block", on("$target block"))
objects:
  - {name: $color block, shape: box, size: 0.04}
  - {name: $a block, shape: box, size: 0.04, on_top_of: $color block}
  - {name: $b block, shape: box, size: 0.04, on_top_of: $a block}
  - {name: $target block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04, on_top_of: $target block, count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
