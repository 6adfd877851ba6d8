from caprig.skills import beside, on, put

# LIBERO's sides are those of its camera, which faces the arm.
put("porcelain mug", on("plate"))
put("chocolate pudding", beside("plate", "left"))
