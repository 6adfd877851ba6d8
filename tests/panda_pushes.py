"""The effort monitor on a real Panda's log: fitted on its first half, and tried on the second."""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from caprig.monitors.calibration.dynamics import identify
from caprig.monitors.calibration.joint_log import read_joint_log
from caprig.monitors.temporal.efforts import EffortWatch
from caprig.monitors.temporal.signals import default_thresholds
from caprig.robot.model.cell import built_in_cell
from caprig.robot.motion.efforts import EffortModel

LOG = Path(__file__).parents[2] / "shared/panda_log/log.csv"
FORCE, WITHIN = 15.0, 0.2
_LEAD_IN = 30


def fitted():
    """The cell, and the half of the readings that it has not seen."""
    cell, states = built_in_cell(), read_joint_log(LOG, 7)
    half = len(states) // 2
    return cell.model_copy(update={"dynamics": identify(cell, states[:half]).dynamics}), states[half:]


def alarms(cell, states):
    """The times of the readings that are over the threshold."""
    watch, limit = EffortWatch(cell, states[0]), default_thresholds().limits["effort"]
    return [state.time for state in states[1:] if watch.read(state).score > limit]


def delays(cell, states, count, seed=0):
    """Of pushes at the tool, from any direction and at any time, that rise over 50 ms. NaN for a miss."""
    rng, model, found = np.random.default_rng(seed), EffortModel(cell, None), []
    for first in rng.integers(_LEAD_IN, len(states) - _LEAD_IN, count):
        direction, onset = rng.normal(size=3), states[first].time
        force = FORCE * direction / np.linalg.norm(direction)
        pushed = [
            replace(
                s,
                efforts=s.efforts
                - np.clip((s.time - onset) / 0.05, 0, 1) * force @ model.jacobian(s.positions)[:3],
            )
            for s in takewhile(lambda s, end=onset + WITHIN: s.time <= end, states[first - _LEAD_IN :])
        ]
        found.append(min((time - onset for time in alarms(cell, pushed) if time > onset), default=np.nan))
    return np.array(found)
