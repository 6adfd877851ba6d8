from caprig.skills import at, farthest, find, find_all, nearest, put

choose = nearest if DISTANCE == "closest" else farthest
put(choose(find_all("block"), find("bowl", COLOR)), at(SPOT))
