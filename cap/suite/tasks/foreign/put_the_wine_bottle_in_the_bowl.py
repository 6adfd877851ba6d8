from caprig.skills import inside, put

put("wine bottle", inside("akita black bowl"))
