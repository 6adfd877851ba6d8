from caprig.skills import find, inside, open_drawer, put

drawer = find("wooden cabinet").parts["cabinet_top"]
open_drawer(drawer)
put("akita black bowl", inside(drawer))
