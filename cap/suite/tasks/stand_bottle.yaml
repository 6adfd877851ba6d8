variables:
  heading: [0.0, 0.4, 0.8, 1.2, 1.6, 2.0, 2.4, 2.8, 3.2, 3.6, 4.0, 4.4, 4.8, 5.2, 5.6, 6.0]
instruction: stand the bottle up
goal: upright("bottle") & is_at("bottle", at("free spot"))
objects:
  - {name: bottle, file: builtin:bottle, rpy: [0, 1.5707963, $heading]}
  - {name: can, file: builtin:can}
  - {name: apple, file: builtin:apple, count: [0, 1]}
