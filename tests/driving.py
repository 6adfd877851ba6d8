"""Driving a simulated arm directly, with no planner or monitor."""

import numpy as np

from caprig.robot.geometry.transforms import pointing_down, transform
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import Trajectory


def drive(world, moves, tool=None):
    """Each move is "open", "close", "weakly", or the tool's (x, y, z) and perhaps a speed."""
    arm = Kinematics(world.cell)
    for move in moves:
        if isinstance(move, str):
            world.move_gripper(0.08 * (move == "open"), 0.01 if move == "weakly" else 30)
            continue
        start = world.state().positions
        end = next(arm.solutions(transform(move[:3], pointing_down(0) if tool is None else tool), start))
        seconds = np.linalg.norm(move[:3] - arm.tool_pose(start)[:3, 3]) / (move[3:] or [0.25])[0]
        world.follow(Trajectory(np.array([0, seconds]), np.array([start, end]), np.zeros((2, len(end)))))
    world.wait(0.5)
