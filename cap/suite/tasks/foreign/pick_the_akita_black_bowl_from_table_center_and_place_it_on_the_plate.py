from caprig.skills import at, find_all, nearest, on, put

put(nearest(find_all("akita black bowl"), at("center")), on("plate"))
