from caprig.skills import inside, put

put(FIRST, inside("bowl"))
put(SECOND, inside("bowl"))
