import numpy as np

from caprig.skills import Object, check, close_gripper, find, inside, is_at, move_straight, move_to, place

ABOVE = np.array([0.0, 0.0, 0.12])


def grip_point(thing: Object) -> np.ndarray:
    offset = np.array([0.0, 0.0, 0.004])
    return thing.position + offset


def grasp(thing: Object) -> None:
    point = grip_point(thing)
    move_to(point + ABOVE, yaw=thing.yaw)
    move_straight(point)
    close_gripper(force=20.0)
    move_straight(point + ABOVE)


bowl = find("bowl")
names = ["red block", "green block"]
for index in range(2):
    grasp(find(names[index]))
    place(inside(bowl))
check(is_at("green block", inside(bowl)))
