import os
from pathlib import Path

import pytest

from caprig.robot.errors import InputError

PYTHON = "CAPRIG_ROBOSUITE_PYTHON"


@pytest.fixture(autouse=True)
def _benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")


@pytest.mark.slow
@pytest.mark.skipif(PYTHON not in os.environ, reason=f"{PYTHON} names no Python with robosuite")
def test_robosuite_says_stacked_only_once_the_program_has_stacked():
    from foreign.adapter import RobosuiteRobot
    from foreign.tasks import TASKS, play

    with RobosuiteRobot("Stack", TASKS["Stack"].cell) as robot:
        robot.reset(5000)
        first = robot.frame()
        assert not robot.success()
        result = play(robot, TASKS["Stack"], 5000)
        assert (result.success, result.verdict, result.execution.alarms) == (True, "pass", [])
        assert set(result.execution.objects) == {"red cube", "green cube"}
        robot.reset(5000)
        assert (robot.frame().depth == first.depth).all()


@pytest.mark.parametrize(("python", "cause"), [("", PYTHON), ("/bin/false", "ended with status 1")])
def test_a_missing_robosuite_is_named(monkeypatch, python, cause):
    from foreign.adapter import RobosuiteRobot
    from foreign.tasks import TASKS

    monkeypatch.setenv(PYTHON, python)
    with pytest.raises(InputError, match=cause), RobosuiteRobot("Lift", TASKS["Lift"].cell) as robot:
        robot.reset(0)
