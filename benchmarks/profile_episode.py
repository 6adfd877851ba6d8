"""Where the CPU time of a block-on-block episode goes, and its ratio to the physics alone.

python benchmarks/profile_episode.py
"""

import os
import time
from collections import Counter

from common import example, header, row

from caprig.cap.program.runtime.sandbox import shut_down
from caprig.cap.rehearsal.episode import play
from caprig.monitors.temporal.watchdog import Watchdog
from caprig.monitors.tracking.belief import Belief
from caprig.robot.motion.planner import Planner
from caprig.robot.safety.rules import Rules
from caprig.sim.engines.mujoco_dynamics import MujocoDynamics
from caprig.sim.sensors.camera import StereoCamera
from caprig.sim.world import World

EPISODES = 40
PARTS = {
    "physics": [(MujocoDynamics, "step")],
    "simulated camera": [(StereoCamera, "expose")],
    "simulated joint readings": [(World, "state")],
    "building the world": [(World, "__init__")],
    "temporal monitors": [(Watchdog, "__call__"), (Watchdog, "__init__")],
    "perception": [(Belief, "see")],
    "planning": [(Planner, "free"), (Planner, "straight"), (Planner, "reach")],
    "gate": [(Rules, "against_trajectory"), (Rules, "against_gripper")],
}
spent, running = Counter(), ["the rest"]


def timed(part, method):
    """Time in a part that another calls counts for the inner one only."""

    def wrapper(*arguments, **options):
        running.append(part)
        began = time.process_time()
        try:
            return method(*arguments, **options)
        finally:
            elapsed = time.process_time() - began
            spent[running.pop()] += elapsed
            spent[running[-1]] -= elapsed

    return wrapper


def main():
    source, setup = example("block_on_block")
    play(source, setup, EPISODES)
    shut_down()
    for part, methods in PARTS.items():
        for owner, name in methods:
            setattr(owner, name, timed(part, getattr(owner, name)))
    began, children = time.process_time(), sum(os.times()[2:4])
    for seed in range(EPISODES):
        play(source, setup, seed)
    shut_down()
    spent["the rest"] += time.process_time() - began
    spent["sandbox processes"] = sum(os.times()[2:4]) - children
    header("Part", "Share")
    for part, seconds in spent.most_common():
        row(part, f"{seconds / spent.total():.0%}")
    print(f"An episode costs {spent.total() / spent['physics']:.1f} times its physics.")


if __name__ == "__main__":
    main()
