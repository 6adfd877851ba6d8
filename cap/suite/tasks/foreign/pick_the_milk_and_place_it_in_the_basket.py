from caprig.skills import inside, put

put("milk", inside("basket"))
