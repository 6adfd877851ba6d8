from caprig.skills import find_all, on, put

highest = max(find_all("akita black bowl"), key=lambda bowl: bowl.position[2])
put(highest, on("plate"))
