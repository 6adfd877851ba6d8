from caprig.skills import at, put

put("mug", at("free spot"), up="+z")
