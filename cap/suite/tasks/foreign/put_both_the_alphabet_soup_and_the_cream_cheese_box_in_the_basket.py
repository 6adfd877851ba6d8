from caprig.skills import inside, put

put("alphabet soup", inside("basket"))
put("cream cheese", inside("basket"))
