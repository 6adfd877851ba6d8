"""The CPU time of whole episodes beside scripted robosuite ones, and a worker's memory.

python benchmarks/speed.py PYTHON_WITH_ROBOSUITE
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
from pathlib import Path

from common import example

from caprig.cap.program.runtime.sandbox import shut_down
from caprig.cap.rehearsal.episode import play

EPISODES, ROUNDS = 12, 3
SCENES = {"block_on_block": "block on block", "five_scans": "among five scans"}


def measure(scene):
    """The sandbox's processes count, and so does one start of its server."""
    source, setup = example(scene)

    def cpu():
        shut_down()
        return sum(os.times()[:4])

    play(source, setup, EPISODES)
    start = cpu()
    successes = sum(play(source, setup, seed)[0].success for seed in range(EPISODES))
    seconds = (cpu() - start) / EPISODES
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"cpu": seconds, "successes": successes, "megabytes": peak}))


def result_of(*command):
    environment = os.environ | {"MUJOCO_GL": "disable"}
    output = subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout
    return json.loads(output.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of an environment with robosuite==1.5.2 and mujoco==3.9.0")
    parser.add_argument("--worker", choices=SCENES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        measure(arguments.worker)
        return
    ratios = {scene: [] for scene in SCENES}
    for _ in range(ROUNDS):
        theirs = result_of(arguments.python, Path(__file__).with_name("robosuite_stack.py"), str(EPISODES))
        print(f"robosuite: {theirs['cpu']:.3f} s, {theirs['successes']} of {EPISODES} succeed")
        for scene, label in SCENES.items():
            ours = result_of(sys.executable, __file__, arguments.python, "--worker", scene)
            ratios[scene].append(theirs["cpu"] / ours["cpu"])
            print(f"  {label}: {ours['cpu']:.3f} s, {ours['successes']} succeed, {ours['megabytes']:.0f} MB")
    for scene, label in SCENES.items():
        print(f"{label}: {statistics.median(ratios[scene]):.2f} times robosuite's speed")


if __name__ == "__main__":
    main()
