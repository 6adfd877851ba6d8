from caprig.skills import inside, put

put("salad dressing", inside("basket"))
