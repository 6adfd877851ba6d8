import numpy as np
import pytest

from caprig.monitors.temporal.conformal import EpisodePeaks, calibrate, conformal_quantile
from caprig.monitors.temporal.signals import FLOORS, MONITORS, default_thresholds
from caprig.robot.errors import InputError

SIZES = np.array([FLOORS[monitor] for monitor in MONITORS])


def peaks(rng, count, steps):
    """Episodes whose every step has its own chance to peak, well above the floors."""
    return SIZES * rng.lognormal(0.5, 0.4, (count, steps, len(MONITORS))).max(axis=1)


def recordings(rng, count, steps):
    return [
        EpisodePeaks(6.0 * steps, dict(zip(MONITORS, row, strict=True))) for row in peaks(rng, count, steps)
    ]


def test_the_rate_holds_over_all_monitors_and_for_long_episodes_too():
    rng, rates = np.random.default_rng(0), []
    for _ in range(40):
        thresholds = calibrate(recordings(rng, 200, 1) + recordings(rng, 200, 8), 0.05)
        limits = [thresholds.limits[monitor] for monitor in MONITORS]
        rates.append([(peaks(rng, 500, steps) > limits).any(axis=1).mean() for steps in (1, 8)])
    short, long = np.mean(rates, axis=0)
    assert short < 0.015 and 0.035 < long < 0.056
    assert thresholds.longest_seconds == 48


def test_the_quantile_has_the_finite_sample_correction():
    assert conformal_quantile(np.arange(1.0, 100), 0.05) == 95
    assert conformal_quantile(np.arange(1.0, 20), 0.05) == 19


@pytest.mark.parametrize("count", [0, 1, 100])
def test_too_few_episodes_for_the_rate_are_refused(count):
    with pytest.raises(InputError, match="needs about 132 successful episodes"):
        calibrate(recordings(np.random.default_rng(0), count, 1), 0.01)


def test_quiet_episodes_give_the_floors():
    assert calibrate([EpisodePeaks(6.0, dict.fromkeys(MONITORS, 0.0))] * 200, 0.01).limits == FLOORS


def test_the_shipped_thresholds_come_from_a_calibration_with_long_episodes():
    assert default_thresholds().episodes >= 300 and default_thresholds().longest_seconds > 25
