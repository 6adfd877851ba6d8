import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from caprig.cap.envs import MotionEnv, ProgramEnv
from caprig.cap.envs.motion import STRIDE
from caprig.cap.suite.catalogue import built_in_tasks

TASKS = [task.name for task in built_in_tasks()]
SCENE = """\
instruction: put both blocks into the bowl
goal: '[is_at(b, inside("bowl")) for b in find_all("block")]'
objects:
  - {name: red block, shape: box, size: 0.04, position: [0.45, 0.0]}
  - {name: blue block, shape: box, size: 0.04, position: [0.45, -0.2]}
  - {name: green bowl, shape: bowl, size: [0.16, 0.16, 0.04], position: [0.5, 0.18]}
"""


@pytest.fixture
def scene(tmp_path):
    (path := tmp_path / "task.yaml").write_text(SCENE)
    return path


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("kind", ["", "-program"])
@pytest.mark.slow
@pytest.mark.parametrize("name", ["block_onto"])
def test_a_task_passes_check_env(name, kind):
    check_env(gymnasium.make(f"caprig/{name}{kind}-v0").unwrapped)


def test_every_task_is_registered_twice():
    assert {f"caprig/{name}{kind}-v0" for name in TASKS for kind in ("", "-program")} <= set(
        gymnasium.registry
    )


@pytest.mark.slow
@pytest.mark.sample(0)
def test_the_programs_reward_rises_by_stages(scene):
    env, one = ProgramEnv(scene), 'put("red block", inside("bowl"))\n'
    answers = {
        "": 0.0,
        "put(": 0.0,
        "import os": 0.05,
        "move_to((2.0, 0.0, 0.1))": 0.1,
        "home()": 0.2,
        one: 0.35,
        f"Sure.\n```python\n{one}{one.replace('red', 'blue')}```": 1.0,
    }
    for answer, expected in answers.items():
        prompt, _ = env.reset(seed=0)
        assert "put both blocks into the bowl" in prompt
        _, reward, ended, _, info = env.step(answer)
        assert (reward, ended, info["is_success"]) == (pytest.approx(expected), True, expected == 1), answer


@pytest.mark.slow
def test_later_attempts_see_the_failure_and_earn_only_what_they_add(scene):
    env = ProgramEnv(scene, attempts=3)
    env.reset(seed=0)
    report, first, ended, _, _ = env.step('put("red block", inside("bowl"))')
    assert ("blue block" in report, ended) == (True, False)
    assert env.step("home()")[1] == 0
    assert first + env.step('for b in find_all("block"): put(b, inside("bowl"))')[1] == pytest.approx(1)


@pytest.mark.slow
def test_low_level_actions_solve_a_task_and_the_gate_holds(scene):
    env, rewards = MotionEnv(scene), []
    seen, _ = env.reset(seed=0)

    def go(target, grip):
        nonlocal seen
        for _ in range(25):
            shift = (np.array(target) - seen["tool"][:3]) / STRIDE
            seen, reward, ended, _, info = env.step(np.array([*shift / max(1, *abs(shift)), 0, 0, 0, grip]))
            rewards.append(reward)
            if ended or info["refusal"] or max(abs(shift)) <= 1:
                return ended, info["refusal"]
        raise AssertionError

    assert "The gate refused" in go((0.37, 0.0, -0.1), 1)[1]
    for y, x in ((0.0, 0.47), (-0.2, 0.53)):
        for target, grip in (
            ((0.37, y, 0.15), 1),
            ((0.45, y, 0.15), 1),
            ((0.45, y, 0.022), 1),
            ((0.45, y, 0.022), -1),
        ):
            assert go(target, grip) == (False, "")
        for target, grip in (
            ((0.45, y, 0.15), -1),
            ((x, 0.18, 0.15), -1),
            ((x, 0.18, 0.04), -1),
            ((x, 0.18, 0.04), 1),
        ):
            go(target, grip)
        ended = go((x, 0.18, 0.15), 1)[0]
    assert (ended, sum(rewards)) == (True, pytest.approx(1))
    with pytest.raises(ValueError, match="7 finite"):
        env.step(np.full(7, np.nan))
