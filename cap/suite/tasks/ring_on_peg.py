from caprig.skills import hang

hang("ring", "peg")
