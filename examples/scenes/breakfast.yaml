objects:
  - {name: apple, file: builtin:apple}
  - {name: mug, file: builtin:mug}
  - {name: plate, file: builtin:plate}
  - {name: bowl, file: builtin:bowl}
  - {name: tea box, shape: box, size: [4 cm, 4 cm, 4 cm], color: green}
  - {name: sugar box, shape: box, size: [5 cm, 5 cm, 5 cm], color: pink}
