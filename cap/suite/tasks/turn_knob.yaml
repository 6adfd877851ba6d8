variables:
  level: [0.3, 0.5, 0.75, 1.0]
  a: [blue, green, orange, purple]
instruction: turn the hotplate's knob to $level of its way
goal: is_actuated(find("hotplate").parts["knob"], $level)
objects:
  - {name: hotplate, file: objects/hotplate.xml}
  - {name: $a block, shape: box, size: {min: 0.028, max: 0.04}}
