from caprig.skills import inside, put

put("alphabet soup", inside("basket"))
