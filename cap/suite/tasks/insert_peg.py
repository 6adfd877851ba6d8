from caprig.skills import find, insert

insert(find("peg", COLOR), find("socket", TARGET))
