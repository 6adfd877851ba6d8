from caprig.skills import on, put

put(THING, on("shelf"))
