from caprig.skills import hang

hang("square nut", "square peg")
