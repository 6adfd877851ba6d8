from caprig.skills import at, find_all, stack

stack(find_all("block"), at(SPOT))
