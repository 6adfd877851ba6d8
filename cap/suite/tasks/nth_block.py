from caprig.skills import at, find_all, nth, put

put(nth(find_all("block"), N, SIDE), at(SPOT))
