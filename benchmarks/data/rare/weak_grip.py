"""Its gentle grip is too weak for a block that is both heavy and slippery."""

from caprig.skills import close_gripper, find, move_straight, move_to, on, place

block = find("red block")
centre = block.position
move_to((centre[0], centre[1], 0.15), yaw=block.yaw)
move_straight((centre[0], centre[1], centre[2]), yaw=block.yaw)
close_gripper(force=2.2)
move_straight((centre[0], centre[1], 0.15))
place(on("blue block"))
