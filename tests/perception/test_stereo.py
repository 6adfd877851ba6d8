"""Frames of a stereo camera, from the benchmark's simulated one."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pytest

from caprig.monitors.perception.detect import detect
from caprig.monitors.perception.learned.softness import is_soft
from caprig.monitors.perception.table import level
from caprig.robot.objects.primitives import Box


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
    assert np.sum([found.mask for found in detections], axis=0).max() == 1


def test_within_limits_the_search_and_known_solids_are_not_found_again(nested):
    _, frame, detections = nested
    one = max(detections, key=lambda found: found.mask.sum())
    within = cv2.dilate(np.uint8(one.mask), np.ones((9, 9), np.uint8)) > 0
    again = max(detect(frame, within=within), key=lambda found: found.mask.sum())
    assert (again.mask & one.mask).sum() > 0.8 * (again.mask | one.mask).sum()
    assert not (again.mask & ~within & (frame.depth > 0)).any()
    assert detect(frame, within=within, known=[replace(one.solid, model=Box((0.5, 0.5, 0.5)))]) == []


def test_only_stereo_depth_is_soft(shoot, nested):
    crisp = shoot({"name": "red ball", "shape": "sphere", "size": 0.06}).frame
    assert is_soft(nested[1])
    assert not is_soft(crisp)
    noiseless = np.broadcast_to(np.float32(1 / np.linspace(0.8, 1.6, 240))[:, None], (240, 320))
    assert not is_soft(replace(crisp, depth=noiseless))
    assert not is_soft(replace(crisp, depth=noiseless.round(3)))
    assert not is_soft(replace(crisp, depth=np.full((240, 320), np.nan, np.float32)))


@pytest.mark.slow
def test_most_things_on_cluttered_tables_are_found(clutter):
    cases = map(clutter.shot, range(5000, 5012))
    scores = [clutter.graded(case, detect(level(case.frame))) for case in cases]
    found, things, spurious = (sum(one[key] for one in scores) for key in ("found", "things", "spurious"))
    assert found > 0.8 * things and spurious < len(scores)
