"""Thresholds from successful episodes, by split conformal prediction.

A quarter of the episodes sets each monitor's scale. Each of the others gives one score: its highest peak over
all monitors, in those scales. The conformal quantile of these scores, times a monitor's scale, is that
monitor's threshold, so the stated rate covers any alarm of any monitor at any time in an episode.

Long episodes have more chances to peak. The quantile is therefore taken for short and for long episodes
apart, and the higher one is used, so that the rate holds for each.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from caprig.monitors.temporal.signals import FLOORS, MONITORS, Monitor, Thresholds
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, Mask

_FOR_SCALES = 4
"""One episode in this many."""
_SCALE_QUANTILE = 0.95
_LEAST_SCALE = 0.5
"""As a share of the monitor's floor."""
_LONG = 2.0
"""Episodes form two groups if their longest quarter is this many times as long as their shortest."""


@dataclass(frozen=True)
class EpisodePeaks:
    seconds: float
    peaks: Mapping[Monitor, float]


def calibrate(recordings: Sequence[EpisodePeaks], false_alarm_rate: float) -> Thresholds:
    needed = math.ceil(1 / false_alarm_rate - 1e-9) - 1
    order = np.random.default_rng(0).permutation(len(recordings))
    peaks = np.array([[recordings[index].peaks[monitor] for monitor in MONITORS] for index in order])
    seconds = np.array([recordings[index].seconds for index in order])
    split = math.ceil(len(recordings) / _FOR_SCALES)
    groups = _by_length(seconds[split:], seconds[:split]) if split else [np.zeros(0, bool)]
    if (fewest := min(int(group.sum()) for group in groups)) < needed:
        each = " of each length" if len(groups) > 1 else ""
        wanted, found = (math.ceil(count * _FOR_SCALES / (_FOR_SCALES - 1)) for count in (needed, fewest))
        raise InputError(
            f"A false-alarm rate of {false_alarm_rate:g} needs about {wanted} successful episodes{each}, "
            f"and there are about {found}."
        )
    floors = np.array([FLOORS[monitor] for monitor in MONITORS])
    scales = np.maximum(np.quantile(peaks[:split], _SCALE_QUANTILE, axis=0), _LEAST_SCALE * floors)
    # A peak under its floor raises no alarm at any threshold.
    scores = (np.where(peaks[split:] > floors, peaks[split:], 0.0) / scales).max(axis=1)
    quantile = max(conformal_quantile(scores[group], false_alarm_rate) for group in groups)
    limits = np.maximum(np.ceil(quantile * scales * 1e5) / 1e5, floors)
    return Thresholds(
        limits=dict(zip(MONITORS, limits.tolist(), strict=True)),
        false_alarm_rate=false_alarm_rate,
        episodes=len(recordings),
        longest_seconds=round(float(seconds[split:][groups[-1]].mean()), 1),
    )


def conformal_quantile(scores: Array, rate: float) -> float:
    """A new score like these exceeds it with a chance of at most `rate`."""
    return float(np.sort(scores)[math.ceil((len(scores) + 1) * (1 - rate) - 1e-9) - 1])


def _by_length(seconds: Array, others: Array) -> list[Mask]:
    """Short, then long. The boundary comes from the `others`, which keeps the groups' scores exchangeable."""
    short, long = np.quantile(others, (0.25, 0.75))
    if long < _LONG * short:
        return [np.ones(len(seconds), bool)]
    return [seconds < math.sqrt(short * long), seconds >= math.sqrt(short * long)]
