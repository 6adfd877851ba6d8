from caprig.skills import open_door

open_door("door")
