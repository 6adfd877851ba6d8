from caprig.skills import find, find_all, stack

stack(find_all("block", COLOR), find("block", TARGET))
