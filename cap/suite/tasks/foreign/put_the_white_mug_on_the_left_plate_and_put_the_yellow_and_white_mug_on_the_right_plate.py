from caprig.skills import find_all, on, put

# LIBERO's sides are those of its camera, which faces the arm.
right, left = find_all("plate")
put("porcelain mug", on(left))
put("white yellow mug", on(right))
