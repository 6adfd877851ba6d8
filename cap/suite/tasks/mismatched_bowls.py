from caprig.skills import find_all, inside, nearest, put

free = find_all("bowl")
for block in find_all("block"):
    others = [bowl for bowl in find_all("bowl") if bowl.color != block.color]
    bowl = nearest([bowl for bowl in others if bowl in free] or others, block)
    put(block, inside(bowl))
    free = [other for other in free if other != bowl]
