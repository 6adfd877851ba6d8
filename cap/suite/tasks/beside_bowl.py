from caprig.skills import beside, find, put

put(find("block", COLOR), beside(find("bowl", TARGET), SIDE, GAP))
