from caprig.skills import find, put

put("black book", find("desk caddy").slots["back_contain_region"])
