from caprig.skills import at, put

put(THING, at("right side"))
