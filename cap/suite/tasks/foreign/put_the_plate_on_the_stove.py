from caprig.skills import find, put

put("plate", find("flat stove").slots["cook_region"])
