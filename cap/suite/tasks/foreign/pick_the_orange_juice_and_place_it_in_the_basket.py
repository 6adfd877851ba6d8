from caprig.skills import inside, put

put("orange juice", inside("basket"))
