from caprig.skills import find, stand_up

stand_up(find("can", COLOR))
