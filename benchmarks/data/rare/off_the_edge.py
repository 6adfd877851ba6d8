"""Its waypoint beside the block leaves the workspace when the block is at the very edge."""

from caprig.skills import find, move_to, on, put

x, y, _ = find("red block").position
move_to((x, y * 1.98, 0.2))
put("red block", on("blue block"))
