"""Each command's exit code and the keys of its JSON. A release may add keys, and never take one away."""

from pathlib import Path

import pytest
from scripted_server import Failure, ScriptedServer, code
from staging import block
from suite_tasks import write_task

# The quickest goal that takes a motion: every episode here costs CI time.
GOAL, PICK = 'holding("red block")', 'pick("red block")\n'
TASK = ("--scene", "task.yaml")
ONCE = (*TASK, "--seeds", "1", "--json")
EPISODE = "seed passed success verdict sim_seconds failure fault alarms mishaps met_at_start objects"
SOLVED = (
    "version solved reason instruction model goal goal_written_by_model policy failed_attempts remedies "
    "usage out rate episodes"
)


@pytest.fixture(autouse=True)
def _task(caprig):
    write_task("task", PICK, goal=GOAL, instruction="lift it", objects=[block("red", position=[0.5, 0])])
    Path("idle.py").write_text("wait(0.1)\n")


def has(document, keys):
    assert set(keys.split()) <= document.keys()


def test_run_and_replay(caprig):
    result = caprig("run", "task.py", *ONCE, "--out", "out")
    assert result.code == 0 and Path("out/result.json").read_text() == result.out
    has(result.json, "version diagnostics goal rate episodes brief suspects unverified_skills")
    has(result.json["rate"], "judged_by successes episodes interval confidence")
    has(result.json["episodes"][0], EPISODE)
    has(result.json["episodes"][0]["objects"]["red block"], "start end start_quaternion end_quaternion")
    files = "policy.py result.json setup.json traces/seed-0.json setup-files report.html episode.gif"
    assert all(Path("out", name).exists() for name in files.split())

    replay = caprig("replay", "out", "--json")
    has(replay.json, "version episode identical differences reason video mcap")
    assert (replay.code, replay.json["identical"]) == (0, True)


def test_check_and_prompt(caprig):
    refused = caprig("check", "policy.py", *TASK, "--json", program='pick("mug")')
    has(refused.json["diagnostics"][0], "line message")
    assert (refused.code, caprig("check", "task.py", *TASK).code) == (1, 0)
    assert "lift it" in caprig("prompt", *TASK, "--json").json["prompt"]


@pytest.mark.slow
def test_solve_and_repair(caprig, monkeypatch):
    monkeypatch.setattr("caprig.cap.repair.loop.PRACTICE_SEEDS", range(2**32, 2**32 + 1))
    with ScriptedServer(code('refuse("no")'), Failure(401)) as server:
        refused, failed = (caprig("solve", *ONCE, "--base-url", server.url) for _ in range(2))
    has(refused.json, SOLVED)
    assert (refused.code, failed.code, set(failed.json)) == (1, 3, {"version", "error"})
    unmended = caprig("repair", "idle.py", *ONCE, "--rounds", "0", "--out", "out")
    has(unmended.json, SOLVED)
    has(unmended.json["failed_attempts"][0], "source report")
    assert (unmended.code, unmended.json["remedies"], Path("out/attempts/1.txt").exists()) == (
        1,
        ["given"],
        True,
    )


def test_certify(caprig):
    result = caprig("certify", "idle.py", *TASK, "--jobs", "1", "--json")
    has(
        result.json, "version certified reason attempt samples certificate diagnostics goal out rate episodes"
    )
    has(result.json["episodes"][0]["failure"], "kind line message")
    assert (result.code, result.json["certified"], result.json["attempt"]) == (1, False, 1)


def test_suite(caprig):
    result = caprig("suite", "task.yaml", "--seeds", "1", "--json")
    (task,) = result.json["tasks"]
    has(result.json, "version caprig passed first_seed seeds engine rate model baseline tasks")
    has(
        task,
        "name passed reason hashes diagnostics rate pass_k monitors skills failures lucky errors episodes",
    )
    has(task["episodes"][0], "seed passed success verdict sim_seconds failure")
    assert result.code == 0
    assert {path.name for path in Path("runs/suite").iterdir()} == {"suite.json", "junit.xml", "index.html"}
    has(caprig("suite", "--list", "--json").json["tasks"][0], "name instruction scene")


def test_stress_and_skills(caprig):
    result = caprig("stress", "task.py", *ONCE)
    has(result.json, "version diagnostics episodes_played found task")
    has(caprig("skills", "--json").json, "version folder skills unreadable")
    assert (result.code, result.json["episodes_played"], Path("runs").exists()) == (0, 1, False)


@pytest.mark.parametrize(
    "command", ["run", "check", "repair", "certify", "stress", "replay", "deploy", "suite"]
)
def test_bad_input_is_one_error(caprig, command):
    result = caprig(command, "gone", "--json")
    assert (result.code, set(result.json), "gone" in result.json["error"]) == (2, {"version", "error"}, True)
