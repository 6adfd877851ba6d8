import ast
import os
from pathlib import Path

import pytest

from caprig.cap.suite.foreign import PROGRAMS
from caprig.sim.foreign import connection


def needs(kind):
    variable = f"CAPRIG_{kind.upper()}_PYTHON"
    return pytest.mark.skipif(variable not in os.environ, reason=f"{variable} names no Python with {kind}")


@pytest.mark.slow
@needs("robosuite")
def test_robosuite_grades_a_program_and_the_run_has_its_report(caprig):
    options = "--env", "robosuite:Stack", "--seeds", "1", "--first-seed", "5000", "--json"
    idle = caprig("run", "policy.py", *options, program="wait(0.1)")
    assert idle.code == 1 and idle.json["episodes"][0]["success"] is False
    result = caprig("run", "policy.py", *options, "--out", "run", program='put("red cube", on("green cube"))')
    episode = result.json["episodes"][0]
    assert (result.code, episode["success"], episode["verdict"], episode["objects"]) == (0, True, "pass", {})
    page = Path("run/report.html").read_text()
    assert "<h1>put the red cube on the green cube</h1>" in page and "In view: " in page
    assert "green cube" in caprig("prompt", "--env", "robosuite:Stack").out


@pytest.mark.slow
@needs("libero")
def test_the_suite_opens_one_of_liberos_drawers(caprig):
    result = caprig("suite", "--env", "libero:libero_goal/0", "--seeds", "1", "--json")
    episode = result.json["tasks"][0]["episodes"][0]
    assert (result.code, episode["success"], episode["verdict"]) == (0, True, "pass")
    assert "tasks 0 to 9" in caprig("prompt", "--env", "libero:libero_goal/10").err


@pytest.mark.parametrize(
    ("python", "options", "cause"),
    [
        ("", ["robosuite:Lift"], "make robosuite"),
        ("/bin/false", ["robosuite:Lift"], "ended with status 1"),
        ("", ["lift"], "libero:SUITE/INDEX"),
        ("", ["robosuite:Lift", "--scene", "two.yaml"], "cannot go with --scene"),
    ],
)
def test_what_is_wrong_with_an_environment_is_named(caprig, monkeypatch, python, options, cause):
    monkeypatch.setenv("CAPRIG_ROBOSUITE_PYTHON", python)
    monkeypatch.setattr(connection, "_connections", {})
    result = caprig("run", "policy.py", "--env", *options, program="home()")
    assert result.code == 2 and cause in result.err


def test_the_programs_are_short_and_hold_no_coordinates():
    sources = [path.read_text() for path in PROGRAMS.glob("*.py")]
    numbers = {
        node.value
        for source in sources
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and not isinstance(node.value, str)
    }
    assert len(sources) > 50 and max(source.count("\n") for source in sources) <= 12
    assert numbers <= {0, 0.5, 1, 2}
