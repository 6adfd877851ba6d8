from caprig.skills import hang

hang("round nut", "round peg")
