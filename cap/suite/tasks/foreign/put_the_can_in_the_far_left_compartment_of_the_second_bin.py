from caprig.skills import at, put

put("can", at("top left corner"))
