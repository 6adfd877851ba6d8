from caprig.skills import inside, put

put("ketchup", inside("basket"))
