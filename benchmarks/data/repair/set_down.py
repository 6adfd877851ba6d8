import numpy as np

from caprig.skills import check, find, home, is_at, move_straight, move_to, on, open_gripper, pick

block, base = find("green block"), find("blue block")
shift = np.array([0.0, 0.0, 0.006])
rise = (base.size[2] + block.size[2]) / 2
target = base.position + shift
target[2] += rise
pick(block)
move_to(target + np.array([0, 0, 0.08]))
move_straight(target, speed=0.08)
open_gripper()
move_straight(target + np.array([0, 0, 0.08]))
home()
check(is_at("green block", on("blue block")))
