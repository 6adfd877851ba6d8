from caprig.skills import actuate

actuate("flat stove", 0)
