from caprig.skills import pour

pour("cup", "bowl")
