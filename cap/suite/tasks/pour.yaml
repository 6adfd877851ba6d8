variables:
  a, b, c: [blue, red, green, orange, yellow, purple]
instruction: pour the beads from the cup into the bowl
goal: '[is_at(bead, inside("bowl")) for bead in find_all("bead")] + [upright("cup")]'
objects:
  - {name: cup, shape: bowl, size: [0.065, 0.065, 0.05], color: $a}
  - {name: bead, count: 3, shape: sphere, size: 0.016, color: $b, on_top_of: cup}
  - {name: bowl, shape: bowl, size: [0.18, 0.18, 0.05], color: $c}
