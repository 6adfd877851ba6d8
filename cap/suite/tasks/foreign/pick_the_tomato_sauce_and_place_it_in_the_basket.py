from caprig.skills import inside, put

put("tomato sauce", inside("basket"))
