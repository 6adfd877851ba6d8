from caprig.skills import find, find_all, put

for pot in find_all("moka pot"):
    put(pot, find("flat stove").slots["cook_region"])
