"""How often the monitors say "pass" on episodes that truly failed.

The wrong programs are model-written and have no checkpoints, so only the final verdict can catch them.
Seeds on which one happens to succeed are left out, and further seeds are played in their place.
"""

import argparse
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import islice

from common import episodes, example, header, row

from caprig.cap.rehearsal.rates import Rate

PRELUDE = """\
import math, random
import numpy as np
angle = random.uniform(0, 2 * math.pi)
away = np.array([math.cos(angle), math.sin(angle), 0.0])

def release(thing, centre):
    pick(thing)
    grip = min(thing.size[2] / 2, 0.015)
    target = np.array(centre) + [0, 0, thing.size[2] / 2 - grip]
    move_to(target + [0, 0, 0.08])
    move_straight(target)
    open_gripper()
    move_straight(target + [0, 0, 0.1])

def over(base, thing, lift=0.002):
    return base.position + [0, 0, (base.size[2] + thing.size[2]) / 2 + lift]

red, blue = find("red block"), find("blue block")
"""
ON = 'is_at("red block", on("blue block"))'
WRONG = {
    "1 cm miss: a point": (
        "block_on_block",
        'is_at("red block", at((0.5, 0.0)))',
        "put(red, at(np.array([0.5, 0.0]) + 0.03 * away[:2]))",
    ),
    "1 cm miss: the gap beside a block": (
        "block_on_block",
        'is_at("red block", beside("blue block", "left", 0.03))',
        'put(red, beside(blue, "left", 0.06))',
    ),
    "1 cm miss: the middle of a block": (
        "block_on_block",
        'is_at("red block", on("blue block"), tol=0.004)',
        "release(red, over(blue, red) + 0.014 * away)",
    ),
    "1 cm miss: a line": (
        "tower",
        'lined_up(find_all("block"), "horizontal")',
        'for b, xy in zip(find_all("block"), [(0.5, 0.12), (0.54, 0), (0.5, -0.12)]): put(b, at(xy))',
    ),
    "1 cm miss: past the edge": (
        "block_on_block",
        ON,
        "side = np.array([math.cos(blue.yaw), math.sin(blue.yaw), 0])\n"
        "release(red, over(blue, red) + (blue.size[0] / 2 + 0.01) * side)",
    ),
    "dropped from 12 cm": ("block_on_block", ON, "release(red, over(blue, red, 0.12) + 0.02 * away)"),
    "dropped on a bowl's rim": (
        "block_on_block",
        'is_at("red block", inside("bowl"))',
        'release(red, over(find("bowl"), red, 0.01) + 0.075 * away)',
    ),
    "a tower that topples": (
        "tower",
        'stacked(["blue block", "green cylinder", "red block"])',
        'green = find("cylinder")\nrelease(green, over(blue, green) + 0.35 * blue.size[0] * away)\n'
        "release(red, over(green, red) + 0.45 * green.size[0] * away)",
    ),
    "knocked off afterwards": (
        "block_on_block",
        ON,
        "put(red, on(blue))\nclose_gripper()\np = red.position\nmove_to(p - 0.09 * away + [0, 0, 0.1])\n"
        "move_straight(p - 0.09 * away + [0, 0, red.size[2] / 2])\n"
        "move_straight(p + 0.04 * away + [0, 0, 0.005])",
    ),
    "the wrong block": ("block_on_block", ON, 'put(red, on("yellow block"))'),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=30, help="failed episodes of each program")
    each, verdicts = parser.parse_args().each, []
    header("Wrong program", "fail", "unknown", "pass")
    for name, (task, goal, body) in WRONG.items():
        with closing(
            episodes(PRELUDE + body, replace(example(task)[1], goal=goal), range(20 * each))
        ) as played:
            # An episode that was stopped early tests nothing, since its verdict cannot be "pass".
            finished = (
                e for e in played if not e.success and (e.failure is None or e.failure.kind == "goal")
            )
            counts = Counter(episode.verdict for episode in islice(finished, each))
        row(name, *(counts[verdict] for verdict in ("fail", "unknown", "pass")))
        verdicts += counts.elements()
    print(f"\nVerdict pass on true failures: {Rate.of(verdict == 'pass' for verdict in verdicts)}")


if __name__ == "__main__":
    main()
