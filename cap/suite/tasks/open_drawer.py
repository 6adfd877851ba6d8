from caprig.skills import open_drawer

open_drawer("drawer")
