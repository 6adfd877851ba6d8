from caprig.skills import at, find_all, nearest, put

blocks = find_all("block")
for corner in ("top left corner", "top right corner", "bottom left corner", "bottom right corner"):
    if blocks:
        block = nearest(blocks, at(corner))
        put(block, at(corner))
        blocks.remove(block)
