"""Cluttered tables of printed things, through the camera that the networks were trained on."""

from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pytest

from caprig.monitors.perception.detect import detect
from caprig.monitors.perception.table import level


@pytest.fixture(scope="module")
def clutter():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        return import_module("clutter")


@pytest.fixture(scope="module")
def nested(clutter):
    case = clutter.shot(5007)
    frame = level(case.frame)
    return case, frame, detect(frame)


def test_nested_things_are_told_apart(clutter, nested):
    case, _, detections = nested
    score = clutter.graded(case, detections)
    assert score["found"] >= score["things"] - 2 > 4
    assert score["related"] >= 2 and score["spurious"] <= 1
    assert np.sum([mask for _, mask in detections], axis=0).max() == 1


def test_within_limits_the_search(nested):
    _, frame, detections = nested
    one = max((mask for _, mask in detections), key=np.sum)
    within = cv2.dilate(np.uint8(one), np.ones((9, 9), np.uint8)) > 0
    again = max((mask for _, mask in detect(frame, within=within)), key=np.sum)
    assert (again & one).sum() > 0.8 * (again | one).sum()
    assert not (again & ~within & (frame.depth > 0)).any()


@pytest.mark.slow
@pytest.mark.sample(0)
def test_most_things_on_cluttered_tables_are_found(clutter):
    cases = map(clutter.shot, range(5000, 5012))
    scores = [clutter.graded(case, detect(level(case.frame))) for case in cases]
    found, things, spurious = (sum(one[key] for one in scores) for key in ("found", "things", "spurious"))
    assert found > 0.8 * things and spurious < len(scores)
