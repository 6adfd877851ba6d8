from caprig.skills import actuate, find

actuate(find("hotplate").parts["knob"], LEVEL)
