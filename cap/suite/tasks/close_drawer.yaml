variables:
  color, a, b, c: [blue, red, green, orange, yellow, pink, cyan, brown, purple]
instruction: close the drawer
goal: is_closed("drawer")
objects:
  - name: drawer
    shape: drawer
    size: {min: [0.13, 0.14, 0.065], max: [0.16, 0.18, 0.08]}
    color: $color
    resistance: [1, 10]
    open: [0.4, 1]
  - {name: $a block, shape: box, size: {min: 0.028, max: 0.04}, on_top_of: drawer, count: [0, 1]}
  - {name: $b block, shape: box, size: {min: 0.028, max: 0.04}}
  - {name: $c cylinder, shape: cylinder, size: [0.035, 0.035, 0.045], count: [0, 1]}
