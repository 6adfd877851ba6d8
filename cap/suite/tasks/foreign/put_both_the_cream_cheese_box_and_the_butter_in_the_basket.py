from caprig.skills import inside, put

put("cream cheese", inside("basket"))
put("butter", inside("basket"))
