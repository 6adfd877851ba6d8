from caprig.skills import actuate, find

actuate(find("switch").parts["button"], 1)
