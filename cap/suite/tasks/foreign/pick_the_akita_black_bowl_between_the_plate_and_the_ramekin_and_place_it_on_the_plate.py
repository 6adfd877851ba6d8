from caprig.skills import find, find_all, nearest, on, put

between = (find("plate").position + find("glazed rim porcelain ramekin").position) / 2
put(nearest(find_all("akita black bowl"), between), on("plate"))
