variables:
  color, target, a, b: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
  side: [left, right, top, bottom]
  gap: [{value: 0.03, words: a little}, {value: 0.1, words: a lot}]
instruction: pick up the $color block and place it $gap to the $side of the $target bowl
goal: is_at("$color block", beside("$target bowl", "$side", $gap))
given: |
  Condition("that place is in the work area",
            lambda: all(abs(beside("$target bowl", "$side", $gap).point - at("center").point)
                        < at("top left corner").point - at("center").point),
            [])
objects:
  - {name: $color block, shape: box, size: 0.04}
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $target block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $target bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $color bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
