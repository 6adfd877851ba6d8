from caprig.skills import find, on, put

put(find("block", COLOR), on(find("block", TARGET)))
