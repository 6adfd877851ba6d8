"""Files that caprig 0.2.0 wrote must open in every later release. Never regenerate `stored_v1`."""

import json
import shutil
from pathlib import Path

import pytest
from suite_tasks import write_task

from caprig.cap.certify.certificate import Certificate
from caprig.cap.library.examples import similar_examples
from caprig.cap.library.folder import find_library
from caprig.cap.reading import read_json
from caprig.robot.ros.gate.audit import Audit, Entry

STORED = Path(__file__).with_name("stored_v1")


@pytest.fixture(autouse=True)
def _a_copy(caprig):
    shutil.copytree(STORED, Path(), dirs_exist_ok=True)


@pytest.mark.parametrize("folder", [".", "certified/certified"])
def test_the_scene_cell_thresholds_and_program_run(caprig, folder):
    files = [f"--{name}={folder}/{name}.yaml" for name in ("scene", "cell", "thresholds")]
    result = caprig("run", "policy.py", *files, "--seeds", "1", "--json")
    assert (result.code, result.json["rate"]["successes"]) == (0, 1), result.err


@pytest.mark.parametrize("folder", ["run", "certified"])
def test_a_run_replays_or_says_that_the_version_is_why(caprig, folder):
    result = caprig("replay", folder, "--json")
    assert result.json["episode"]["passed"], result.err
    assert result.json["identical"] or "The version is why" in result.json["reason"]


def test_a_replay_that_differs_names_both_versions(caprig):
    trace = Path("run/traces/seed-0.json")
    trace.write_text(json.dumps(json.loads(trace.read_text()) | {"sim_seconds": 1.0}))
    result = caprig("replay", "run")
    assert (result.code, "The version is why: caprig 0.2 recorded it, and this is 0." in result.out) == (
        1,
        True,
    )


def test_a_run_folder_is_saved_over_unless_its_program_was_edited(caprig):
    Path("wait.py").write_text("wait(0.1)\n")
    command = ("run", "wait.py", "--scene", "two.yaml", "--seeds", "1", "--out")
    assert caprig(*command, "run").code == 0
    assert Path("run/earlier/1/policy.py").read_text() == Path("policy.py").read_text()
    Path("certified/policy.py").write_text("home()\n")
    assert "policy.py is in the way" in caprig(*command, "certified").err


def test_traces_are_read_for_thresholds(caprig):
    assert "needs about" in caprig("thresholds", "run", "certified", "--out", "new.yaml").err


def test_the_certificate_needs_renewing_and_the_version_is_why(caprig):
    result = caprig("deploy", "certified")
    assert (result.code, "the version is why: caprig 0.2.0 issued it" in result.err) == (1, True)
    assert "edited" not in result.err and "Changed" not in result.err


def test_a_certificate_of_version_1_keeps_its_figures_and_its_seal():
    certificate = read_json(Path("certified/certificate.json"), Certificate, "certificate")
    assert (certificate.version, certificate.rehearsal.successes) == (1, 36)
    assert certificate.sealed() == certificate and not list(certificate.shortfalls())
    assert "does not name" in certificate.goal_author


def test_the_skill_is_still_verified_and_its_example_is_offered(caprig):
    (skill,) = caprig("skills", "show", "top", "--json").json["skills"]
    assert (skill["status"], skill["record"]["scenes"][0]["caprig"]) == ("verified", "0.2.0")
    (example,) = similar_examples("put the green block on the red block", find_library())
    assert example.instruction == "put the red block on the blue block"


def test_the_suite_report_is_a_baseline_and_may_be_replaced(caprig):
    write_task("tasks/stack_all", "wait(0.1)")
    shutil.copy("suite/suite.json", "baseline.json")
    result = caprig(
        "suite", "tasks", "--seeds", "1", "--baseline", "baseline.json", "--out", "suite", "--json"
    )
    assert result.json["tasks"][0]["baseline"]["lost"] == [0]
    assert Path("suite/suite.json").read_text() == result.out


def test_the_gate_log_is_added_to_in_the_same_form():
    before = Path("gate.jsonl").read_text()
    assert Audit(Path("gate.jsonl")).append(Entry(1.0, "started", "disarmed"))
    *old, new = Path("gate.jsonl").read_text().splitlines()
    assert old == before.splitlines() and json.loads(new).keys() >= json.loads(old[0]).keys()
