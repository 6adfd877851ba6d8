from caprig.skills import actuate, find, put

actuate("flat stove", 0.5)
put("moka pot", find("flat stove").slots["cook_region"])
