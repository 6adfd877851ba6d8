variables:
  a, b, c, d, e, f: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
  n: [{value: 1, words: first}, {value: 2, words: second}, {value: 3, words: third}, {value: 4, words: fourth}]
  side: [left, right, top, bottom]
  spot: [top left corner, top right corner, bottom left corner, bottom right corner,
         left side, right side, top side, bottom side]
instruction: pick up the $n block from the $side and place it on the $spot
goal: is_at(nth(find_all("block"), $n, "$side"), at("$spot"))
given: |
  [Condition(f"the {other.name} is 2 cm before or after that block",
             lambda apart=abs(other.position - block.position): apart[int("$side" in ("left", "right"))] > 0.02,
             [])
   for block in [nth(find_all("block"), $n, "$side")] for other in find_all("block", without=block)]
objects:
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $d block, shape: box, size: 0.04}
  - {name: $e block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $b bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $f bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
