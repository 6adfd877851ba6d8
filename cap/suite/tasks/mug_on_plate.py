from caprig.skills import on, put

put("mug", on("plate"))
