from caprig.skills import beside, push

# LIBERO's sides are those of its camera, which faces the arm.
push("plate", beside("flat stove", "top"))
