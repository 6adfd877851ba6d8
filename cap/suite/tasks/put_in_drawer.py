from caprig.skills import close_drawer, find, inside, open_drawer, put

open_drawer("drawer")
put(find("block", A), inside("drawer"))
close_drawer("drawer")
