"""The yardstick for `speed.py`: robosuite's Stack task, scripted on true poses, with no camera.

Runs in an environment of its own. Prints the CPU seconds of an episode, and how many succeeded.
"""

import json
import sys
import time

import numpy as np
import robosuite

OPEN, CLOSED = -1.0, 1.0


def play(env):
    seen = env.reset()

    def step(goal, grip, turn=0.0):
        nonlocal seen
        error = goal - seen["robot0_eef_pos"]
        seen = env.step(np.r_[np.clip(error / 0.05, -1, 1), 0, 0, np.clip(turn, -0.5, 0.5), grip])[0]
        return np.linalg.norm(error)

    def move(goal, grip, tolerance, align=False):
        for _ in range(60):
            if step(goal, grip, misalignment() if align else 0.0) < tolerance:
                return

    def misalignment():
        _, _, z, w = seen["cubeA_quat"]
        x, y, _, _ = seen["robot0_eef_quat"]
        return (2 * np.arctan2(z, w) - 2 * np.arctan2(y, x) + np.pi / 4) % (np.pi / 2) - np.pi / 4

    def hold(grip):
        for _ in range(8):
            step(seen["robot0_eef_pos"], grip)

    cube, base, up = seen["cubeA_pos"].copy(), seen["cubeB_pos"].copy(), np.array([0.0, 0.0, 1.0])
    move(cube + 0.08 * up, OPEN, 0.01, align=True)
    move(cube - 0.008 * up, OPEN, 0.006, align=True)
    hold(CLOSED)
    move(cube + 0.1 * up, CLOSED, 0.015)
    move(base + 0.1 * up, CLOSED, 0.008)
    move(base + 0.042 * up, CLOSED, 0.006)
    hold(OPEN)
    move(base + 0.12 * up, OPEN, 0.015)
    return bool(env._check_success())


def main():
    count = int(sys.argv[1])
    options = {"has_renderer": False, "has_offscreen_renderer": False, "use_camera_obs": False}
    env = robosuite.make("Stack", robots="Panda", hard_reset=False, seed=0, **options)
    play(env)
    start = time.process_time()
    successes = sum(play(env) for _ in range(count))
    print(json.dumps({"cpu": (time.process_time() - start) / count, "successes": successes}))


if __name__ == "__main__":
    main()
