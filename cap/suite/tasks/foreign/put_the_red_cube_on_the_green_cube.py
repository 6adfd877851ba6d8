from caprig.skills import on, put

put("red cube", on("green cube"))
