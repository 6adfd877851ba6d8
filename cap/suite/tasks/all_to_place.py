from caprig.skills import at, find_all, put

for block in find_all("block"):
    put(block, at(SPOT))
