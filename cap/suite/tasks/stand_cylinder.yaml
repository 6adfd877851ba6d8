variables:
  color, a, b, c: [blue, red, green, orange, yellow, pink, cyan, brown, purple]
  heading: [0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0, 2.2, 2.4, 2.6, 2.8, 3.0]
instruction: stand the $color can upright
goal: upright("$color can") & is_at("$color can", at("free spot"))
objects:
  - name: $color can
    shape: cylinder
    size: [[0.03, 0.055], [0.03, 0.055], [0.065, 0.12]]
    rpy: [0, 1.5707963, $heading]
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $c can, shape: cylinder, size: [0.04, 0.04, 0.06], count: [0, 1]}
