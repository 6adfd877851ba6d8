from caprig.skills import close_drawer

close_drawer("drawer")
