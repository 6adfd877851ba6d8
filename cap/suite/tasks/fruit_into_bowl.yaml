variables:
  first, second: [apple, lemon, banana]
instruction: put the $first and the $second in the bowl
goal: is_at("$first", inside("bowl")) & is_at("$second", inside("bowl"))
objects:
  - {name: bowl, file: builtin:bowl}
  - {name: banana, file: builtin:banana, rpy: any}
  - {name: apple, file: builtin:apple, rpy: any}
  - {name: lemon, file: builtin:lemon, rpy: any}
  - {name: carton, file: builtin:carton, count: [0, 1]}
