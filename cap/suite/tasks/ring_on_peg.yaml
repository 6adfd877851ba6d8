variables:
  a, b, c: [blue, red, green, orange, yellow, purple]
instruction: put the ring over the peg
goal: hanging("ring", "peg")
objects:
  - {name: ring, file: objects/ring.xml, color: $a}
  - {name: peg, file: objects/peg.xml, color: $b, fixed: true}
  - {name: $c block, shape: box, size: {min: 0.028, max: 0.04}}
