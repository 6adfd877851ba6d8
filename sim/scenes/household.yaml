version: 1
objects:
  - {name: mug, file: builtin:mug}
  - {name: plate, file: builtin:plate}
  - {name: bowl, file: builtin:bowl}
  - {name: bottle, file: builtin:bottle}
  - {name: can, file: builtin:can}
  - {name: carton, file: builtin:carton}
  - {name: banana, file: builtin:banana}
  - {name: apple, file: builtin:apple}
