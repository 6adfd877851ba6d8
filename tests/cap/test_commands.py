import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from PIL import Image
from staging import ON, PUT

from caprig.cap.rehearsal.run_folder import save
from caprig.robot.errors import InputError
from caprig.robot.model.cell import CELLS

RUN = ("run", "policy.py", "--scene", "two.yaml", "--seeds", "2")


def test_run_prints_the_documented_json(caprig):
    result = caprig(*RUN, "--first-seed", "7", "--goal", ON, "--json", program=PUT)
    document = result.json
    episode = document["episodes"][1]
    assert (result.code, document["version"], document["diagnostics"]) == (0, 1, [])
    assert {key: episode[key] for key in ("seed", "success", "verdict", "failure", "fault", "alarms")} == {
        "seed": 8,
        "success": True,
        "verdict": "pass",
        "failure": None,
        "fault": None,
        "alarms": [],
    }
    red, blue = (episode["objects"][name] for name in ("red block", "blue block"))
    assert red["end"] == pytest.approx([*blue["start"][:2], 0.06], abs=0.008)
    assert 4 < episode["sim_seconds"] < 10 and "2 of 2" in result.err


def test_a_fault_and_its_alarm_are_in_the_json(caprig):
    episode = caprig(*RUN, "--fault", "slip", "--json", program=f"\n{PUT}").json["episodes"][0]
    assert episode["fault"]["name"] == "slip" and episode["alarms"][0]["line"] == 2
    assert 0 < episode["alarms"][0]["time"] - episode["fault"]["time"] < 0.3


def test_a_failing_run_exits_1_and_says_why(caprig):
    result = caprig(*RUN, program=f'gap = 0.25\nsay("[bold]hi\\x1b[2J")\ncheck({ON})')
    assert result.code == 1
    for words in ("0 of 2", "by the monitors' verdict", "line 3 (checkpoint)", "gap = 0.25", "[bold]hi"):
        assert words in result.out
    assert "\x1b" not in result.out
    assert caprig(*RUN, "--min-success", "0").code == 0


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_refused_program_gives_diagnostics_and_is_not_run(caprig, command):
    result = caprig(command, "policy.py", "--json", program='home()\npick("red blok")\nimport os')
    assert (result.code, [found["line"] for found in result.json["diagnostics"]]) == (1, [2, 3])
    assert "red block" in result.json["diagnostics"][0]["message"] and not result.json.get("episodes")


def test_check_passes_a_good_program(caprig):
    assert caprig("check", "policy.py", program=PUT).code == 0


def test_prompt_holds_the_api_the_scene_and_the_instruction(caprig):
    result = caprig("prompt", "tidy [red] up", "--scene", "two.yaml")
    assert result.code == 0 and "green block" not in result.out
    assert all(words in result.out for words in ("def put(", '"name": "blue block"', "tidy [red] up"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("run", "gone.py"), "Cannot read gone.py"),
        (("run", "policy.py", "--scene", "defualt"), "Did you mean 'default'"),
        (("run", "policy.py", "--goal", 'holding("mug")'), "mug"),
        (("run", "policy.py", "--goal", "holding("), "goal"),
        (("run", "policy.py", "--seeds", "0"), "whole number"),
        (("run", "policy.py", "--min-success", "90"), "from 0 to 1"),
        (("run", "policy.py", "--fault", "fire"), "slip"),
        (("run", "policy.py", "--out", "two.yaml/x"), "not a folder"),
        (("run", "policy.py", "--cell", "two.yaml"), "two.yaml, line 1"),
        (("run", "policy.py", "--thresholds", "two.yaml"), "two.yaml, line 1"),
        (("solve", " "), "Give an instruction"),
        (("solve", "x", "--model", "claude-opus-5-6"), "ANTHROPIC_API_KEY"),
        (("thresholds", ".", "--out", "t.yaml"), "holds no traces"),
    ],
)
def test_bad_input_exits_2_with_one_message(caprig, arguments, words):
    result = caprig(*arguments, program=PUT)
    assert (result.code, words in result.err) == (2, True)


def test_a_run_folder_has_the_evidence_and_keeps_what_it_replaces(caprig):
    save(Path("out"), {"policy.py": "before"})
    assert caprig(*RUN, "--out", "out", program=PUT).code == 0
    assert (Path("out/policy.py").read_text(), Path("out/earlier/1/policy.py").read_text()) == (
        f"{PUT}\n",
        "before",
    )
    trace = json.loads(Path("out/traces/seed-1.json").read_text())
    assert (trace["version"], trace["trace"]["steps"][0]["skill"], len(trace["layout"]["bodies"])) == (
        1,
        "put",
        2,
    )
    with Image.open("out/episode.gif") as animation:
        assert animation.n_frames > 20


def test_a_failed_write_leaves_the_folder_as_it_was(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    save(tmp_path, {"result.json": "old"})
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(InputError, match="No space left"):
        save(tmp_path, {"result.json": "new"})
    assert [(path.name, path.read_text()) for path in tmp_path.glob("[!.]*")] == [("result.json", "old")]
    assert len(list(tmp_path.glob(".*"))) == 1


@pytest.mark.slow
def test_thresholds_are_calibrated_from_a_recorded_run_and_then_used(caprig):
    program = "move_to((0.45, 0.1, 0.3))"
    caprig(
        "run",
        "policy.py",
        "--scene",
        "two.yaml",
        "--seeds",
        "6",
        "--monitors",
        "record",
        "--out",
        "r",
        program=program,
    )
    assert "needs about" in caprig("thresholds", "r", "--out", "t.yaml").err
    assert caprig("thresholds", "r", "--out", "t.yaml", "--false-alarm-rate", "0.25").code == 0
    thresholds = yaml.safe_load(Path("t.yaml").read_text())
    assert (thresholds["episodes"], caprig(*RUN, "--thresholds", "t.yaml").code) == (6, 0)
    thresholds["limits"]["tracking"] = 1e-6
    Path("t.yaml").write_text(yaml.safe_dump(thresholds))
    assert (
        caprig(*RUN, "--thresholds", "t.yaml", "--json").json["episodes"][0]["alarms"][0]["monitor"]
        == "tracking"
    )


def test_help_imports_nothing_heavy():
    code = (
        "import sys, caprig.cap.cli.main as m; m.build_parser(); print({'numpy', 'rich'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.slow
def test_ctrl_c_ends_a_run_with_one_line_and_no_folder(caprig):
    Path("policy.py").write_text(PUT)
    command = [
        Path(sys.executable).with_name("caprig"),
        *RUN,
        "--seeds",
        "1000",
        "--jobs",
        "1",
        "--out",
        "out",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "Rehearsing" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("caprig: Interrupted.\n", 130)
    assert not Path("out").exists()


def test_check_lets_through_the_names_that_a_run_would(caprig):
    program = 'pick("the mustard bottle")\n'
    Path("cell.yaml").write_text((CELLS / "wrist.yaml").read_text() + "detector: owl-vit\n")
    assert caprig("check", "policy.py", program=program).code == 1
    assert caprig("check", "policy.py", "--cell", "cell.yaml").code == 0
    assert caprig("check", "policy.py", "--no-catalogue").code == 0


def test_a_trace_does_not_hold_the_meshes_of_its_scene(caprig):
    Path("mug.yaml").write_text("objects: [{name: mug, file: 'builtin:mug'}]")
    result = caprig(
        "run", "policy.py", "--scene", "mug.yaml", "--seeds", "1", "--out", "run", program="wait(0.1)"
    )
    assert result.code == 0 and Path("run/traces/seed-0.json").stat().st_size < 20_000
    assert caprig("replay", "run", "--json").json["identical"]
