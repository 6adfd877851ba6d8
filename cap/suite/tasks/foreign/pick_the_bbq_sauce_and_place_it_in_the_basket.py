from caprig.skills import inside, put

put("bbq sauce", inside("basket"))
