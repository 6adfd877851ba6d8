"""How well cluttered tables are perceived through a simulated RealSense camera.

python benchmarks/clutter.py [--frames N] [--development]

Seeds from 0 are held back for the published figures. Develop on `--development`, the seeds from 5000.
"""

import argparse
from collections import Counter, defaultdict

import common
import cv2
import numpy as np
from clutter_camera import shot

from caprig.monitors.perception.detect import detect
from caprig.monitors.perception.support import RESTING, support_of
from caprig.monitors.perception.table import level

MIN_VISIBLE = 400
"""A thing that shows in fewer pixels need not be found."""


def mark(mask):
    """The pixel that is deepest inside it."""
    return int(cv2.distanceTransform(np.pad(np.uint8(mask), 1), cv2.DIST_L2, 3)[1:-1, 1:-1].argmax())


def graded(case, detections):
    """Found and spurious as on the real frames: by one marked pixel on each thing."""
    masks = {index: case.owners == index for index in np.unique(case.owners[case.owners >= 0]).tolist()}
    marks = {index: mark(mask) for index, mask in masks.items()}
    shown = [index for index, mask in masks.items() if mask.sum() >= MIN_VISIBLE]
    covered = [[index for index in shown if own.take(marks[index])] for _, own in detections]
    match = {index: covered.index([index]) for index in shown if [index] in covered}
    spurious = sum(not own.take(list(marks.values())).any() for _, own in detections)
    score = Counter(
        frames=1, things=len(shown), found=len(match), spurious=spurious, clean=int(spurious <= 1)
    )
    for index in shown:
        thing = case.things[index]
        base = thing.inside if thing.on is None else thing.on
        score["carried"] += base in shown
        if index in match:
            found, own = detections[match[index]]
            score["outlined"] += int((own & masks[index]).sum() > 0.7 * (own | masks[index]).sum())
            support = support_of(found.solid, [other.solid for other, _ in detections], RESTING)
            if base in match:
                score["related"] += support.carrier == match[base] and support.inside == (thing.on is None)
            score["misrelated"] += base is None and support.carrier is not None
    return score


def report(scores):
    common.header(
        "Scene",
        "Found",
        "Overlap over 0.7",
        "Spurious a frame",
        "Frames with at most one",
        "On or inside right",
        "Invented",
    )
    for name, s in (*scores.items(), ("all", sum(scores.values(), Counter()))):
        common.row(
            name,
            f"{s['found']} of {s['things']} ({s['found'] / s['things']:.0%})",
            f"{s['outlined'] / s['things']:.0%}",
            f"{s['spurious'] / s['frames']:.2f}",
            f"{s['clean']} of {s['frames']}",
            f"{s['related']} of {s['carried']}" if s["carried"] else "",
            s["misrelated"],
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=48)
    parser.add_argument("--development", action="store_true")
    arguments = parser.parse_args()
    first, scores = 5000 * arguments.development, defaultdict(Counter)
    for seed in range(first, first + max(arguments.frames, 1)):
        case = shot(seed)
        scores[case.family] += graded(case, detect(level(case.frame)))
    report(scores)


if __name__ == "__main__":
    main()
