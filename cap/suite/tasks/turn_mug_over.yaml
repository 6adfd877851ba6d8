variables:
  heading: [0.0, 0.4, 0.8, 1.2, 1.6, 2.0, 2.4, 2.8, 3.2, 3.6, 4.0, 4.4, 4.8, 5.2, 5.6, 6.0]
instruction: the mug is upside down, so turn it over
goal: upright("mug") & is_at("mug", at("free spot"))
objects:
  - {name: mug, file: builtin:mug, rpy: [3.1415927, 0, $heading]}
  - {name: carton, file: builtin:carton}
  - {name: lemon, file: builtin:lemon, count: [0, 1]}
