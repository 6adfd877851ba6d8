from caprig.skills import at, find, put

ROW_X = 0.4
FIRST_Y = -0.1
SPACING = 0.1
colors = ["red", "green", "blue"]
for index, color in enumerate(colors, start=0):
    y = FIRST_Y + index * SPACING
    put(find("block", color), at((ROW_X, y)))
