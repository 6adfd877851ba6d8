variables:
  which: [top, bottom]
  a, b: [blue, red, green, orange, purple]
instruction: put the $a block in the $which drawer and close it
goal: is_at("$a block", inside(find("chest").parts["$which"])) & is_closed(find("chest").parts["$which"])
objects:
  - name: chest
    file: objects/chest.xml
    position: [[0.46, 0.54], [0.2, 0.26]]
    yaw: [-100 deg, -70 deg]
    joints: {top_slide: {choices: [0, 0, 0.05]}}
  - {name: $a block, shape: box, size: {min: 0.028, max: 0.036}, region: {x: [0.38, 0.62], y: [-0.28, -0.1]}}
  - {name: $b block, shape: box, size: {min: 0.028, max: 0.04}, region: {x: [0.38, 0.62], y: [-0.28, -0.1]}}
