variables:
  a: [blue, green, orange, purple]
instruction: press the button
goal: is_actuated(find("switch").parts["button"], 1)
objects:
  - {name: switch, file: objects/switch.urdf}
  - {name: $a block, shape: box, size: {min: 0.028, max: 0.04}, count: [1, 2]}
