variables:
  shape: [box, cylinder]
  color, a, b, c: [blue, red, green, orange, yellow, pink, cyan, brown, purple]
  x: [0.42, 0.46, 0.5, 0.54, 0.58]
  y: [-0.2, -0.15, -0.1, -0.05, 0.0, 0.05, 0.1, 0.15, 0.2]
instruction: push the $color package to ($x, $y)
goal: is_at("$color package", at(($x, $y)))
given: ~is_at("$color package", at(($x, $y)), tol=0.1)
objects:
  - name: $color package
    shape: $shape
    size: [[0.09, 0.13], [0.09, 0.13], [0.03, 0.08]]
    mass: [0.1, 1.5]
    friction: [0.3, 1.0]
  - {name: $a block, shape: box, size: 0.04}
  - {name: $b block, shape: box, size: 0.04, count: [0, 1]}
  - {name: $c can, shape: cylinder, size: [0.04, 0.04, 0.06], count: [0, 1]}
