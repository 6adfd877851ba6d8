"""`caprig suite` as a user runs it."""

import json
import multiprocessing
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from scripted_server import Failure, ScriptedServer, code
from staging import PUT, block
from suite_tasks import BLOCKS, HALF_THE_TIME, InProcess, write_task

from caprig.cap.cli import suite as command
from caprig.cap.rehearsal import batch
from caprig.cap.repair import loop
from caprig.cap.suite import session
from caprig.cap.suite.journal import Journal
from caprig.cap.suite.results import Result, grade

OUT = Path("runs/suite")
MARKUP = "<img src=x onerror='document.title=1'>&\x1b[31m"


@pytest.fixture
def suite(caprig, monkeypatch):
    monkeypatch.setattr(command, "Processes", InProcess)
    return lambda *arguments: caprig("suite", "tasks", *arguments)


@pytest.fixture
def scripted(monkeypatch):
    """No simulator: a program that says `lose N` fails the seeds under N. Gives what was played."""
    played = []

    def play(job):
        if os.path.exists("interrupt") and len(played) == 3:  # noqa: PTH110
            Path("interrupt").unlink()
            raise KeyboardInterrupt
        played.append((job.tag, job.seed))
        return Result(job.seed, job.seed >= int(job.source.split()[-1]), "pass", 1.0, None)

    monkeypatch.setattr(session, "grade", play)
    monkeypatch.setattr(session, "vet", lambda job: [])
    return played


def test_the_reports_agree_and_the_command_shown_replays_a_failure(suite, caprig):
    write_task("tasks/flaky one", HALF_THE_TIME.replace("'not today'", repr(MARKUP)))
    write_task("tasks/more/typo", "put(3)")
    result = suite("--seeds", "2", "--first-seed", "5000", "--json")
    flaky, typo = result.json["tasks"]
    assert result.code == 1 and result.out == (OUT / "suite.json").read_text() and "\x1b" not in result.err
    assert [episode["success"] for episode in flaky["episodes"]] == [False, True]
    assert flaky["pass_k"] == {"1": 0.5, "2": 0} and flaky["monitors"]["agreed"] == 2
    assert flaky["skills"]["refuse"]["failures"] == 1 and flaky["skills"]["put"] == {
        "calls": 1,
        "failures": 0,
    }
    assert typo["name"] == "more/typo" and typo["diagnostics"] and not typo["episodes"]
    xml = ElementTree.parse(OUT / "junit.xml")
    assert xml.find("testsuite").get("failures") == "2" and "<img src=x" in xml.find(".//failure").text
    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag, page.handle_data = lambda tag, _: tags.append(tag), texts.append
    page.feed((OUT / "index.html").read_text())
    assert "img" not in tags and "<img src=x" in "".join(texts)
    (link,) = re.findall(r'href="([^"]*)">seed 5000<', (OUT / "index.html").read_text())
    assert "Seed 5000 failed" in (OUT / unquote(link).partition("#")[0]).read_text()
    (cause,) = flaky["failures"]
    again = caprig(*shlex.split(cause["replay"])[1:], "--json")
    assert again.json["episodes"][0]["failure"] == cause["failure"]


def test_a_pass_with_a_drop_or_with_nothing_to_do_is_lucky(suite):
    drop = 'pick("red block")\nmove_to((0.5, -0.1, 0.12))\nopen_gripper()\nwait(0.5)\n'
    placed = [block("red", position=[0.5, -0.1]), block("blue", position=[0.5, 0.15])]
    write_task("tasks/drop", drop + PUT, objects=placed)
    write_task("tasks/idle", "wait(0.1)", objects=[placed[1], block("red", on_top_of="blue block")])
    dropped, idle = (task["lucky"][0]["reasons"] for task in suite("--seeds", "1", "--json").json["tasks"])
    assert "fell" in dropped[0] and idle == ["The goal held before the program began."]


def test_a_baseline_fails_only_a_significant_drop_and_says_what_changed(suite, scripted):
    for name, lost in {"poor": 10, "slips": 0, "breaks": 0, "old": 0}.items():
        write_task(f"tasks/{name}", f"# lose {lost}")
    assert suite("--out", "before").code == 1
    Path("tasks/old.yaml").unlink()
    write_task("tasks/young", "# lose 20")
    write_task("tasks/slips", "# lose 3", objects=[*BLOCKS, block("green")])
    against = ("--baseline", "before/suite.json")
    result = suite(*against)
    assert result.code == 0 and "Gone: old" in result.out and "New, so not compared: young" in result.out
    assert "its program and its scene" in result.out and "not significant" in result.out
    assert suite(*against, "--min-success", "0.6", "--task", "p*").code == 1
    assert "a drop can go unseen: poor" in suite(*against, "--seeds", "2", "--task", "poor").out
    write_task("tasks/breaks", "# lose 6")
    result = suite(*against, "--json")
    assert result.code == 1 and [task["name"] for task in result.json["tasks"] if not task["passed"]] == [
        "breaks"
    ]
    assert "Use --first-seed 0 --seeds 20" in suite(*against, "--first-seed", "50").err
    assert "would overwrite its baseline" in suite(*against, "--out", "before").err
    assert "has none of these tasks" in suite(*against, "--task", "young").err


@pytest.mark.parametrize(("lost", "flagged"), [(5, True), (1, False)])
def test_a_large_fall_is_flagged_though_it_is_not_significant(suite, scripted, lost, flagged):
    for name in ("a", "b", "c"):
        write_task(f"tasks/{name}", "# lose 0")
    assert suite("--seeds", "10", "--out", "before").code == 0
    write_task("tasks/b", f"# lose {lost}")
    result = suite("--seeds", "10", "--baseline", "before/suite.json")
    assert result.code == 0 and ("Fell, though not significantly" in result.out) == flagged
    assert ('<tr class="fell">' in (OUT / "index.html").read_text()) == flagged


@pytest.mark.parametrize(
    ("change", "options", "kept"),
    [
        ({}, (), 3),
        ({"program": "# lose 1"}, (), 1),
        ({"objects": BLOCKS[::-1]}, (), 1),
        ({}, ("--arm", "fr3"), 0),
        ({}, ("--no-catalogue",), 0),
        ({}, ("--first-seed", "1"), 1),
    ],
)
def test_an_interrupted_run_keeps_only_what_has_not_changed(suite, scripted, change, options, kept):
    write_task("tasks/a", "# lose 0")
    write_task("tasks/b", "# lose 1")
    Path("interrupt").touch()
    assert suite("--seeds", "2").code == 130
    with (OUT / "progress.jsonl").open("a") as file:
        file.write('\n{"version":1,"task":"b","ke')
    write_task("tasks/a", **{"program": "# lose 0"} | change)
    resumed = suite("--seeds", "2", "--json", *options)
    assert len(scripted) == 3 + 4 - kept
    assert resumed.out == suite("--seeds", "2", "--json", *options).out and len(scripted) == 3 + 8 - kept


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, ("--task", "goood"), "Did you mean 'good'"),
        ({"tasks/lone.yaml": "goal: x\nobjects: [{name: a, shape: box, size: 0.04}]"}, (), "but no program"),
        ({"tasks/good.yaml": "objects: [{name: a, shape: box, size: 0.04}]"}, (), "has no goal"),
        (
            {"tasks/good.yaml": "goal: holding('b')\nobjects: [{name: a, shape: box, size: 0.04}]"},
            (),
            "task good",
        ),
        ({"b.json": "{"}, ("--baseline", "b.json"), "is not a suite.json"),
        ({"b.json": '{"version": 1, "episodes": []}'}, ("--baseline", "b.json"), "tasks is missing"),
        ({"b.json": '{"version": 2, "tasks": []}'}, ("--baseline", "b.json"), "needs a newer caprig"),
        ({}, ("--baseline", "none.json"), "Cannot read"),
        ({}, ("--ray", "auto", "--jobs", "2"), "cannot go with --jobs"),
    ],
)
def test_bad_input_is_named(suite, files, options, message):
    write_task("tasks/good")
    for name, text in files.items():
        Path(name).write_text(text)
    result = suite(*options)
    assert result.code == 2 and message in result.err


def test_a_missing_extra_and_a_busy_folder_are_named(suite, monkeypatch):
    write_task("tasks/good")
    with Journal(OUT, {}):
        assert "Another suite is running" in suite().err
    monkeypatch.setitem(sys.modules, "ray", None)
    assert " 'ray<3," in suite("--ray", "127.0.0.1:1").err


def test_variables_are_drawn_once_for_a_prompt_and_refused_for_a_certificate(caprig):
    assert "$" not in caprig("prompt", "--scene", "block_onto").out.partition("The instruction")[2]
    result = caprig("certify", "policy.py", "--scene", "block_onto", program=PUT)
    assert result.code == 2 and "one instruction" in result.err


@pytest.mark.slow
def test_a_model_is_graded_before_and_after_repair_and_an_outage_loses_nothing(suite, monkeypatch):
    monkeypatch.setattr(loop, "PRACTICE_SEEDS", loop.PRACTICE_SEEDS[:1])
    write_task("tasks/stack", None, instruction="$verb red on blue", variables={"verb": ["balance"]})
    script = [code(PUT), code("wait(0.1)"), code(PUT), Failure(401), code("put(3)"), code("wait(0.2)")]
    with ScriptedServer(*script) as server:
        options = ("--base-url", server.url, "--seeds", "3", "--rounds", "2", "--json")
        assert suite(*options).code in (2, 3)
        (task,) = suite(*options).json["tasks"]
    assert [(e["asking"]["first_try"], e["success"], e["asking"]["rounds"]) for e in task["episodes"]] == [
        (True, True, 1),
        (False, True, 2),
        (False, False, 2),
    ]
    assert task["model"]["usage"]["output_tokens"] == 100 and task["model"]["first_try"]["successes"] == 1
    assert "balance red on blue" in server.requests[0].text and "Seed 1 " not in server.requests[2].text
    assert Path(shlex.split(task["failures"][0]["replay"])[2]).read_text() == "wait(0.2)\n"


@pytest.mark.slow
@pytest.mark.sample(0)
def test_repair_is_told_of_the_constants_and_solve_draws_one_instruction(caprig, monkeypatch):
    monkeypatch.setattr(loop, "PRACTICE_SEEDS", loop.PRACTICE_SEEDS[:1])
    keys = {"variables": {"a, b": ["red", "blue"]}, "instruction": "put $a on $b"}
    write_task("task", "wait(0.1)", goal='is_at("$a block", on("$b block"))', **keys)
    general = code('put(find("block", A), on(find("block", B)))')
    with ScriptedServer(general, code("refuse('no')")) as server:
        options = ("--scene", "task.yaml", "--seeds", "2", "--base-url", server.url)
        assert caprig("repair", "task.py", *options).code == 0
        assert caprig("solve", *options).code == 1
    repair, solve = (request.text for request in server.requests)
    assert "Here A = " in repair and "$" not in solve


@pytest.mark.slow
@pytest.mark.sample(0)
def test_a_crashed_worker_costs_one_episode(caprig, monkeypatch):
    write_task("tasks/good")
    add, killed = Journal.add, []

    def add_and_kill(journal, *arguments):
        if not killed:
            killed.append(multiprocessing.active_children()[0].pid)
            os.kill(killed[0], signal.SIGKILL)
        add(journal, *arguments)

    monkeypatch.setattr(Journal, "add", add_and_kill)
    (task,) = caprig("suite", "tasks", "--seeds", "5", "--jobs", "2", "--json").json["tasks"]
    assert len(task["errors"]) == 1 and task["rate"]["successes"] == 4
    assert "died" in ElementTree.parse(OUT / "junit.xml").find(".//error").get("message")


@pytest.mark.slow
@pytest.mark.sample(0)
def test_a_killed_run_resumes_to_the_result_of_a_whole_one(suite, monkeypatch):
    write_task("tasks/flaky", HALF_THE_TIME)
    whole, progress = suite("--seeds", "8", "--json", "--out", "whole"), OUT / "progress.jsonl"
    start = [Path(sys.executable).with_name("caprig"), "suite", "tasks", "--seeds", "8", "--jobs", "2"]
    with subprocess.Popen(start) as run:
        while run.poll() is None and not (progress.exists() and progress.read_text().count("\n") >= 2):
            time.sleep(0.01)
        run.kill()
    played = []
    monkeypatch.setattr(session, "grade", lambda job: played.append(job) or grade(job))
    assert suite("--seeds", "8", "--json").out == whole.out and 0 < len(played) < 8 and not progress.exists()


def test_a_fault_of_caprigs_own_is_an_error_that_is_not_kept(suite, monkeypatch):
    write_task("tasks/good")
    monkeypatch.setattr(batch, "play", lambda *_: 1 / 0)
    monkeypatch.setattr(Journal, "finish", lambda *_: None)
    assert suite("--seeds", "2", "--json").json["tasks"][0]["errors"] == [0, 1]
    assert not (OUT / "progress.jsonl").exists()


@pytest.mark.browser
def test_a_browser_shows_users_text_as_text(suite, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium")
    write_task("tasks/<i>name", f"refuse({MARKUP!r})")
    suite("--seeds", "1")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
    ]
    offline = [
        "unshare",
        "--map-root-user",
        "--net",
        browser,
        *flags,
        (OUT / "index.html").absolute().as_uri(),
    ]
    dom = subprocess.run(offline, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>caprig suite: failed</title>" in dom and "&lt;img src=x" in dom and "<i>" not in dom
    assert json.loads((OUT / "suite.json").read_text())["tasks"][0]["name"] == "<i>name"
