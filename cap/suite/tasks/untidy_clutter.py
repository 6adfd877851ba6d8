from caprig.skills import find, inside, put

put(find("block", COLOR), inside(find("bowl", TARGET)))
