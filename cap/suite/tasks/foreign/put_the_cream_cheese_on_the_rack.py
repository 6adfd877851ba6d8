from caprig.skills import find, put

put("cream cheese", find("wine rack").slots["top_region"])
