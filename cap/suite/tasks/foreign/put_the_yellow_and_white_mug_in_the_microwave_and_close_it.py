from caprig.skills import close_door, inside, put

put("white yellow mug", inside("microwave"))
close_door("microwave")
