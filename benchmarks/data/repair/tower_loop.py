from caprig.skills import check, find, on, pick, place, stacked

order = ["blue block", "green block", "red block"]
levels = [find(name) for name in order]
for level in range(1, 3):
    below = levels[level - 1]
    pick(levels[level])
    place(on(below))
check(stacked(levels))
