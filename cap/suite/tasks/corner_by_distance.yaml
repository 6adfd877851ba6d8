variables:
  color, target, a, b: [blue, red, green, orange, yellow, pink, cyan, brown, gray, purple]
  distance: [{value: closest, words: closest to}, {value: farthest, words: farthest from}]
instruction: pick up the $color block and place it in the corner $distance the $target bowl
goal: |
  is_at("$color block", (min if "$distance" == "closest" else max)(
      map(at, ("top left corner", "top right corner", "bottom left corner", "bottom right corner")),
      key=lambda corner: math.dist(corner.point, find("$target bowl").position[:2])))
given: |
  Condition("that corner wins by 2 cm",
            lambda: np.diff(sorted(
                math.dist(at(corner).point, find("$target bowl").position[:2])
                for corner in ("top left corner", "top right corner", "bottom left corner", "bottom right corner")
            ))[0 if "$distance" == "closest" else -1] > 0.02,
            [])
objects:
  - {name: $color block, shape: box, size: 0.04}
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04}
  - {name: $target block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $target bowl, shape: bowl, size: [0.14, 0.14, 0.04]}
  - {name: $color bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
  - {name: $a bowl, shape: bowl, size: [0.14, 0.14, 0.04], count: [0, 1]}
