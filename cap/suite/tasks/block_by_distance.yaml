variables:
  color, a, b, c, d: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
  distance: [{value: closest, words: closest to}, {value: farthest, words: farthest from}]
  spot: [top left corner, top right corner, bottom left corner, bottom right corner,
         left side, right side, top side, bottom side]
instruction: pick up the block $distance the $color bowl and place it on the $spot
goal: is_at((nearest if "$distance" == "closest" else farthest)(find_all("block"), "$color bowl"), at("$spot"))
given: |
  Condition("that block wins by 3 cm",
            lambda: np.diff(sorted(math.dist(block.position[:2], find("$color bowl").position[:2])
                                   for block in find_all("block")))[0 if "$distance" == "closest" else -1] > 0.03,
            [])
objects:
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $c block, shape: box, size: 0.04}
  - {name: $color block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $d block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $color bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $d bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
