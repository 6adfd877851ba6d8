from caprig.skills import close_drawer, find, inside, put

drawer = find("white cabinet").parts["cabinet_bottom"]
put("akita black bowl", inside(drawer))
close_drawer(drawer)
