from caprig.skills import close_drawer, find, inside, put

drawer = find("chest").parts[WHICH]
put(find("block", A), inside(drawer))
close_drawer(drawer)
