"""It carries the block in at a fixed height, which is too low when both blocks are near their largest."""

from caprig.skills import find, move_to, on, pick, place

pick("red block")
x, y, _ = find("blue block").position
move_to((x, y, 0.095))
place(on("blue block"))
