from caprig.skills import on, put

put("wine bottle", on("wooden cabinet"))
