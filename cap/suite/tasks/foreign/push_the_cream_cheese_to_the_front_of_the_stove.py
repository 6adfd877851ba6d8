from caprig.skills import beside, put

# LIBERO's sides are those of its camera, which faces the arm.
put("cream cheese", beside("flat stove", "top"))
