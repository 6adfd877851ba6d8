from caprig.skills import find, put

put("wine bottle", find("wine rack").slots["top_region"])
