# Each slot is 12 mm longer and wider than its part, so the bar, the brick and the key fit only lengthwise.
variables:
  a, b, c, d, e: [blue, red, green, orange, yellow, pink, cyan, purple]
instruction: put the bar, the brick, the key and the roller each into the tray's slot of that name
goal: |
  [is_at(part, slot, tol=0.01) for part, slot in find("tray").slots.items()] + [
      Condition(
          f"the {part} lies along its slot, to within 10 degrees",
          lambda part=part, turn=turn: abs(math.sin(find(part).yaw - find("tray").yaw - turn)) < 0.174,
          [part, "tray"],
      )
      for part, turn in [("bar", 0), ("brick", 0), ("key", math.pi / 2)]
  ]
objects:
  - name: tray
    shape: tray
    size: [0.116, 0.19, 0.018]
    color: [brown, gray]
    mass: [0.2, 0.4]
    region: {x: [0.42, 0.58], y: [-0.2, 0.2]}
    slots:
      bar: {position: [0, 0.068], size: [0.102, 0.036]}
      brick: {position: [-0.016, 0.014], size: [0.072, 0.047]}
      key: {position: [0.03, -0.052], size: [0.034, 0.072]}
      roller: {position: [-0.026, -0.058], size: [0.044, 0.044]}
  - {name: bar, shape: box, size: [0.09, 0.024, 0.03], color: $a}
  - {name: brick, shape: box, size: [0.06, 0.035, 0.035], color: $b}
  - {name: key, shape: box, size: [0.06, 0.022, 0.03], color: $c}
  - {name: roller, shape: cylinder, size: [0.032, 0.032, 0.045], color: $d}
  - {name: $e block, shape: box, size: 0.04, count: [0, 1]}
