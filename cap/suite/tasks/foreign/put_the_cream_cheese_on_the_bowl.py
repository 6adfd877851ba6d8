from caprig.skills import inside, put

put("cream cheese", inside("akita black bowl"))
