variables:
  color, a, b, c: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
  side: [left, right, top, bottom]
  spot: [top left corner, top right corner, bottom left corner, bottom right corner,
         left side, right side, top side, bottom side]
instruction: pick up the block to the $side of the $color bowl and place it on the $spot
goal: is_at(nth(find_all("block"), 1, "$side"), at("$spot"))
given: |
  Condition("one block is beyond the bowl's rim on that side, and the rest are on the other side of its centre",
            lambda: (lambda offsets: offsets[-1] > 0.07 and offsets[-2] < 0)(sorted(
                (block.position - find("$color bowl").position)[:2]
                @ {"left": (0, 1), "right": (0, -1), "top": (1, 0), "bottom": (-1, 0)}["$side"]
                for block in find_all("block"))),
            [])
objects:
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $color block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $color bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
