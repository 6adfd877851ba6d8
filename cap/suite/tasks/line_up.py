from caprig.skills import find_all, line_up

line_up(find_all("block"), DIRECTION)
