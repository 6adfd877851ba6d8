"""A program that is stopped after it has met its goal has failed, wherever one looks."""

from pathlib import Path
from xml.etree import ElementTree

import gymnasium
import pytest
from staging import ON, PUT
from suite_tasks import write_task

import caprig.cap.envs
from caprig import cap

STOPPED = f"{PUT}\nmove_to((0.5, 0, 3))\n"


@pytest.fixture(autouse=True)
def _task(caprig):
    write_task("task", STOPPED)


def test_the_notebook_and_the_run_folder(caprig):
    run = cap.Bench("task.yaml", seeds=1).run(STOPPED, out="out")
    (episode,) = run.episodes
    assert (run.passed, episode.passed, episode.success) == (False, False, True)
    assert "0 of 1" in repr(run) and "did not run to its end" in repr(run)
    assert "Succeeded in 0 of 1" in Path("out/report.html").read_text()
    assert '"passed": false' in Path("out/traces/seed-0.json").read_text()


def test_run(caprig):
    result = caprig(
        "run", "policy.py", "--scene", "task.yaml", "--seeds", "1", "--json", program=f"{PUT}\n1 / 0"
    )
    (episode,) = result.json["episodes"]
    assert (result.code, result.json["rate"]["successes"]) == (1, 0)
    assert (episode["passed"], episode["success"], episode["failure"]["kind"]) == (False, True, "exception")


def test_the_suite(caprig):
    result = caprig("suite", "task.yaml", "--seeds", "1", "--out", "out", "--json")
    (task,) = result.json["tasks"]
    assert (result.code, task["passed"], task["lucky"], task["monitors"]["agreed"]) == (1, False, [], 1)
    assert [(episode["passed"], episode["success"]) for episode in task["episodes"]] == [(False, True)]
    assert "gate at line 2" in ElementTree.parse("out/junit.xml").find(".//failure").text
    assert "Seed 0: fail." in Path("out/index.html").read_text()


def test_gymnasium():
    env = caprig.cap.envs.ProgramEnv("task.yaml")
    assert isinstance(env, gymnasium.Env) and ON in env.reset(seed=0)[0]
    _, reward, _, _, info = env.step(STOPPED)
    assert (info["is_success"], info["rehearsal"]["success"], reward < 0.5) == (False, True, True)
