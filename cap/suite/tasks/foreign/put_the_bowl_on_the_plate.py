from caprig.skills import on, put

put("akita black bowl", on("plate"))
