from caprig.skills import find, find_all, inside, put

for block in find_all("block"):
    put(block, inside(find("bowl", COLOR)))
