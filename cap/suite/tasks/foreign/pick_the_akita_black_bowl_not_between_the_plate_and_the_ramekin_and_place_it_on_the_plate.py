from caprig.skills import farthest, find, find_all, on, put

between = (find("plate").position + find("glazed rim porcelain ramekin").position) / 2
put(farthest(find_all("akita black bowl"), between), on("plate"))
