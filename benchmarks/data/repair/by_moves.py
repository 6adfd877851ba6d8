from caprig.skills import close_gripper, find, home, move_straight, move_to, open_gripper

HOVER = 0.1
CLEARANCE = 0.003

block = find("red block")
base = find("blue block")
x, y, z = block.position
move_to((x, y, z + HOVER), yaw=block.yaw)
move_straight((x, y, z + 0.002), speed=0.15)
close_gripper()
move_straight((x, y, z + HOVER))
x, y, z = base.position
height = z + base.size[2] / 2 + block.size[2] / 2
move_to((x, y, height + HOVER))
move_straight((x, y, height + CLEARANCE), speed=0.1)
open_gripper()
move_straight((x, y, height + HOVER))
home()
