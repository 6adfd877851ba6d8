from caprig.skills import find_all, on, put

lowest = min(find_all("akita black bowl"), key=lambda bowl: bowl.position[2])
put(lowest, on("plate"))
