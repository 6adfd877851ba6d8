from caprig.skills import find_all, stack

stack(find_all("block"))
