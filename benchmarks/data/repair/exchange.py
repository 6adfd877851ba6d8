from caprig.skills import at, find, on, put

first = find("red block")
second = find("blue block")
first_spot = first.position[:2]
second_spot = second.position[:2]
put(first, on("green block"))
put(second, at(first_spot))
put(first, at(second_spot))
