from caprig.skills import find, open_drawer

open_drawer(find("wooden cabinet").parts["cabinet_middle"])
