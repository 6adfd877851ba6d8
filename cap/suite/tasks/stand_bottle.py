from caprig.skills import stand_up

stand_up("bottle")
