from caprig.skills import on, put

put("plate", on("wooden cabinet"))
