instruction: put the mug on the plate
goal: is_at("mug", on("plate")) & upright("mug")
objects:
  - {name: plate, file: builtin:plate}
  - {name: mug, file: builtin:mug}
  - {name: can, file: builtin:can, rpy: any}
  - {name: apple, file: builtin:apple, count: [0, 1]}
