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
    from foreign.tasks import TASKS, environment_of, play

    with environment_of("Stack") as environment:
        rollout = environment.reset(5000)
        first = rollout.robot.frame()
        assert not rollout.success()
        result = play(environment, TASKS["Stack"], 5000)
        assert (result.success, result.verdict, result.alarms) == (True, "pass", [])
        assert set(result.trace.seen_last) == {"red cube", "green cube"}
        assert (environment.reset(5000).robot.frame().depth == first.depth).all()


@pytest.mark.parametrize(("python", "cause"), [("", PYTHON), ("/bin/false", "ended with status 1")])
def test_a_missing_robosuite_is_named(monkeypatch, python, cause):
    from foreign.tasks import environment_of

    monkeypatch.setenv(PYTHON, python)
    with pytest.raises(InputError, match=cause), environment_of("Lift") as environment:
        environment.reset(0)
