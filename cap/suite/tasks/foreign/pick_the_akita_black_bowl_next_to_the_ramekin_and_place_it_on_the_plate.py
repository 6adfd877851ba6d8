from caprig.skills import find_all, nearest, on, put

put(nearest(find_all("akita black bowl"), "glazed rim porcelain ramekin"), on("plate"))
