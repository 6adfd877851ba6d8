from caprig.skills import inside, put

put("chocolate pudding", inside("basket"))
