from caprig.skills import check, find, find_all, inside, is_at, put

bowl = find("yellow bowl")
for thing in find_all("block") + find_all("cylinder"):
    put(thing, inside(bowl))
    check(is_at(thing, inside(bowl)))
