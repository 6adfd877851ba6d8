from caprig.skills import find, put

put("akita black bowl", find("flat stove").slots["cook_region"])
