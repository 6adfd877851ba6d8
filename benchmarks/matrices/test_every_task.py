"""Each built-in task, arm and signal, where CI takes a few."""

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from inputs import test_interruptions as interruptions
from inputs.test_interruptions import _project  # noqa: F401
from suite import test_built_in_tasks as tasks

import caprig.cap.envs  # noqa: F401
from robot import test_arms as arms


@pytest.mark.parametrize("name", tasks.TASKS)
def test_reference_programs(name, cell):
    tasks.test_the_reference_program_meets_the_goal(name, cell)


@pytest.mark.parametrize("name", tasks.NEAR_MISSES)
def test_near_misses(name, cell):
    tasks.test_a_near_miss_fails_the_goal(name, cell)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("kind", ["", "-program"])
@pytest.mark.parametrize("name", tasks.TASKS)
def test_environments(name, kind):
    check_env(gymnasium.make(f"caprig/{name}{kind}-v0").unwrapped)


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
@pytest.mark.parametrize("twin", arms.SHIPPED)
def test_vendors_urdfs(twin, engine, cell, tmp_path):
    arms.test_a_vendors_urdf_and_three_lines_run_a_program(twin, engine, cell, tmp_path)


@pytest.mark.parametrize(("name", "number", "send"), interruptions.SIGNALS)
def test_signals(name, number, send):
    interruptions.test_a_signal_leaves_no_process_no_traceback_and_no_part_of_a_result(name, number, send)
