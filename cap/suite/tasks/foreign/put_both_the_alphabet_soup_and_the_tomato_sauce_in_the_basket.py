from caprig.skills import inside, put

put("alphabet soup", inside("basket"))
put("tomato sauce", inside("basket"))
