from caprig.skills import inside, put

put("butter", inside("basket"))
