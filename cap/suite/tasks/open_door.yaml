variables:
  a, b: [blue, red, green, orange, purple]
instruction: open the cupboard
goal: is_open("cupboard")
objects:
  - name: cupboard
    file: objects/cupboard.xml
    position: [[0.4, 0.48], [0.2, 0.26]]
    yaw: [-75 deg, -45 deg]
    joints: {hinge: {choices: [0, 0, 15 deg]}}
  - {name: $a block, shape: box, size: {min: 0.028, max: 0.04}}
  - {name: $b block, shape: box, size: {min: 0.028, max: 0.04}, count: [0, 1]}
