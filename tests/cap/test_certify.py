"""On a small claim, so that a few real episodes earn a certificate."""

import io
import json
import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from scripted_server import ScriptedServer, code
from staging import ON, PUT, block

from caprig import cap
from caprig.cap.certify import attempt, bindings, sampling
from caprig.cap.certify.certificate import Certificate
from caprig.cap.certify.verify import CertificateError, verify
from caprig.cap.program.failure import Failure
from caprig.cap.rehearsal import batch
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.workflows import certification, setups
from caprig.monitors.temporal.signals import default_thresholds
from caprig.robot.errors import InputError
from caprig.robot.model.cell import CELLS, load_cell
from caprig.robot.model.profile import ARMS
from caprig.sim.grading.mishaps import Mishap
from caprig.sim.scene.scene import load_scene

TASK = ("--scene", "two.yaml", "--goal", ON, "--out", "out", "--jobs", "1")
GOOD = Episode(0, True, "pass", 1.0, None)
BAD = Episode(0, False, "fail", 1.0, Failure("goal", None, "No."))
WEDGE = "v 0 0 0\nv .04 0 0\nv 0 .04 0\nv 0 0 .04\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture(autouse=True)
def _no_animation(monkeypatch):
    monkeypatch.setattr(certification, "evidence", lambda *_: {})


@pytest.fixture
def scripted(caprig, monkeypatch):
    """Certifies with episodes that go as told, by their number. Gives the result and the set-ups played."""

    def run(outcomes, *options):
        played = []

        def play(source, setup, seed):
            played.append(setup)
            if isinstance(outcome := outcomes.get(len(played), GOOD), BaseException):
                raise outcome
            return replace(outcome, seed=seed), None

        monkeypatch.setattr(batch, "play", play)
        return caprig("certify", "policy.py", *TASK, "--json", *options, program=PUT), played

    return run


@pytest.mark.slow
def test_real_episodes_earn_a_certificate_and_replay(caprig, monkeypatch):
    monkeypatch.setattr(sampling, "CROSS_CHECK_EPISODES", 1)
    fixed = [block("red", position=[0.5, -0.15]), block("blue", position=[0.5, 0.1])]
    Path("two.yaml").write_text(yaml.safe_dump({"objects": fixed}))
    monkeypatch.setattr(sampling.secrets, "randbelow", lambda _: 5000)
    result = caprig("certify", "policy.py", *TASK, "--seeds", "2", "--min-success", "0.1", program=PUT)
    assert result.code == 0 and "at least 15.8% of the time" in result.out
    assert verify(Path("out")).source == f"{PUT}\n"
    recorded = json.loads(Path("out/certified/episodes.json").read_text())["mujoco"][1]
    files = [f"--{name}=out/certified/{name}.yaml" for name in ("scene", "cell", "thresholds")]
    again = caprig("run", "out/policy.py", *files, "--replay", str(recorded["seed"]), "--json")
    assert again.json["episodes"] == [recorded]


def test_the_cross_check_uses_the_cores_though_the_claim_is_small(caprig, monkeypatch):
    jobs = {}

    def rehearser(setup, count):
        jobs[setup.engine] = count
        return batch.Rehearser(setup)

    monkeypatch.setattr(setups, "available_cores", lambda: 2)
    monkeypatch.setattr(attempt, "Rehearser", rehearser)
    monkeypatch.setattr(batch, "play", lambda _, __, seed: (replace(GOOD, seed=seed), None))
    caprig("certify", "policy.py", *TASK[:-2], "--seeds", "8", "--min-success", "0.5", program=PUT)
    assert jobs["pybullet"] == 2


def test_a_gate_refusal_ends_it_and_the_printed_command_shows_it_again(caprig):
    result = caprig("certify", "policy.py", *TASK, program="move_to((0.5, 0, 3))")
    assert result.code == 1 and "A gate refusal" in result.out and not Path("out/certificate.json").exists()
    command = shlex.split(result.out.split("Replay: ")[1].splitlines()[0])
    assert caprig(*command[1:], "--json").json["episodes"][0]["failure"]["kind"] == "gate"


@pytest.mark.parametrize(
    ("outcomes", "played", "reason"),
    [
        (dict.fromkeys([1, 2, 3, 4, 101, 102], BAD), 120, None),
        (dict.fromkeys([1, 2, 3, 4, 9], BAD), 9, "5 of the first 9"),
        (dict.fromkeys([101, 102, 104], BAD), 104, "in pybullet failed"),
        (dict.fromkeys(range(9), replace(GOOD, met_at_start=True)), 5, "held from the start"),
        (dict.fromkeys(range(9), replace(GOOD, failure=Failure("skill", 1, "No."))), 5, "failed"),
        ({3: replace(BAD, verdict="pass")}, 3, "false pass"),
        ({110: replace(GOOD, mishaps=[Mishap("drop", 1, "cup", "It fell.")])}, 110, "It fell."),
        ({2: RuntimeError("bug")}, 2, "could not be examined"),
    ],
)
def test_what_passes_and_how_soon_the_rest_stops(scripted, outcomes, played, reason):
    result, setups = scripted(outcomes)
    assert [setup.engine for setup in setups] == (["mujoco"] * 100 + ["pybullet"] * 20)[:played]
    assert result.code == bool(reason) and Path("out/certificate.json").exists() == (not reason)
    assert reason in result.json["reason"] if reason else result.json["certificate"]["lower_bound"] > 0.9


def test_an_interrupted_attempt_counts_and_a_failed_one_takes_the_certificate_away(scripted):
    assert scripted({2: KeyboardInterrupt()})[0].code == 130
    certificate = scripted({})[0].json["certificate"]
    assert certificate["attempt"] == 2 and certificate["rehearsal"]["episodes"] > 100
    scripted(dict.fromkeys(range(9), BAD))
    with pytest.raises(CertificateError, match="holds no certificate"):
        verify(Path("out"))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "is for a goal"),
        pytest.param(("--goal", 'upright("red block")'), "earns nothing", marks=pytest.mark.slow),
        (("--goal", ON, "--seeds", "20"), "at least --seeds 36"),
        (("--goal", ON, "--min-success", "1"), "under 1"),
        (("--goal", ON, "--confidence", "1"), "under 1"),
    ],
)
def test_what_cannot_succeed_is_refused_and_costs_no_attempt(caprig, options, words):
    result = caprig("certify", "policy.py", "--scene", "two.yaml", *options, program=PUT)
    assert result.code == 2 and words in result.err and not Path("state/attempts").exists()


def test_without_pybullet_it_says_what_to_install(scripted, monkeypatch):
    monkeypatch.setattr(certification, "find_spec", lambda _: None)
    result, played = scripted({})
    assert result.code == 2 and " 'pybullet<4," in result.err and not played


@pytest.mark.slow
@pytest.mark.parametrize("lucky", [False, True])
def test_solve_certifies_what_passed(caprig, monkeypatch, lucky):
    episode = replace(GOOD, mishaps=[Mishap("moved", 1, "cup", "It moved.")] * lucky)
    monkeypatch.setattr(batch, "play", lambda source, setup, seed: (replace(episode, seed=seed), None))
    with ScriptedServer(code(PUT)) as server:
        result = caprig("solve", "stack them", *TASK, "--certify", "--json", "--base-url", server.url)
    assert result.code == lucky and result.json["solved"]
    assert result.json["certification"]["certified"] == (not lucky)
    assert not Path("out/certificate.json").exists() if lucky else verify(Path("out")).setup.goal == ON


@pytest.fixture
def issued(scripted):
    """With a cell, an arm and a mesh of the user's own, in the folder `lab`."""
    shutil.copytree(ARMS, "lab")
    urdf = Path("lab/panda.urdf").read_text()
    mesh = '<collision><geometry><mesh filename="package://lab/wedge.obj"/></geometry></collision>'
    Path("lab/panda.urdf").write_text(urdf.replace("</link>", f"{mesh}</link>", 1))
    Path("lab/cell.yaml").write_text((CELLS / "built_in.yaml").read_text().replace("panda", "panda.yaml"))
    Path("lab/wedge.obj").write_text(WEDGE)
    wedge = {"name": "wedge", "shape": "mesh", "file": "lab/wedge.obj"}
    Path("two.yaml").write_text(yaml.safe_dump({"objects": [block("red"), block("blue"), wedge]}))
    assert scripted({}, "--cell", "lab/cell.yaml")[0].code == 0
    return Path("out")


def test_the_folder_stands_alone(issued):
    scene, cell = load_scene("two.yaml"), load_cell("lab/cell.yaml")
    verify(issued, scene=scene, cell=cell, goal=ON.replace('"', "'"), thresholds=default_thresholds())
    shutil.rmtree("lab")
    moved = issued.rename("elsewhere")
    setup = verify(moved).setup
    files = [setup.cell.arm.urdf, *setup.cell.arm.chain().mesh_files(), setup.scene.objects[2].file]
    assert len(files) == 3 and all(file.is_relative_to(moved.resolve()) for file in files)
    with pytest.raises(InputError, match="Cannot read the folder"):
        verify(issued)


def test_every_edit_is_named(issued):
    for file, old, new, words in [
        ("out/policy.py", "red", "blue", "issued: the program."),
        ("out/certified/scene.yaml", "size: 0.04", "size: 0.05", "issued: the scene distribution."),
        ("out/certified/scene.yaml", "on(", "inside(", "issued: the goal."),
        ("out/certified/meshes/1-wedge.obj", "v .04", "v .05", "issued: the scene's mesh files."),
        ("out/certified/thresholds.yaml", "stale: 0", "stale: 1", "issued: the monitor thresholds."),
        ("out/certified/cell.yaml", "max_tool_speed: 1", "max_tool_speed: 2", "issued: the cell's speed."),
        ("out/certified/episodes.json", "true", "false", "Its evidence"),
        ("lab/cell.yaml", "1.06", "1.07", "issued: the cell's calibration."),
        ("lab/cell.yaml", "0.65", "0.6", "issued: the cell's geometry."),
        ("lab/cell.yaml", "0.85", "0.9", "issued: the cell's limits."),
        ("lab/panda.yaml", "force: 30", "force: 41", "issued: the cell's gripper."),
        ("lab/panda.urdf", "0.333", "0.334", "issued: the cell's arm."),
        ("out/certificate.json", '"attempt": 1', '"attempt": 2', "has been edited"),
        ("out/certificate.json", '"catalogue": true', '"catalogue": false', "the scene's catalogue"),
        ("out/certificate.json", '"version": 2', '"version": 3', "needs a newer caprig"),
        ("out/certificate.json", "{", "", "not JSON"),
    ]:
        text = Path(file).read_text()
        assert old in text, file
        Path(file).write_text(text.replace(old, new, 1))
        with pytest.raises(CertificateError, match=words):
            verify(issued)
        Path(file).write_text(text)


def test_all_that_differs_is_named_at_once(issued):
    with pytest.raises(CertificateError, match=r"the goal, the scene dis.*calibration"):
        verify(issued, goal='holding("red block")', scene=load_scene("default"), cell=load_cell("wrist"))


def test_the_code_that_runs_on_the_arm_is_bound(issued, monkeypatch):
    for package in ("skills", "monitors", "robot"):
        shutil.copytree(bindings._code_folder(package), Path("code", package))
    monkeypatch.setattr(bindings, "_code_folder", lambda name: Path("code", name))
    Path("code/robot/.gate.py.swp").touch()
    verify(issued)
    for name, words in {
        "skills/new.py": "the skills",
        "monitors/perception/weights.json": "the code of perception",
        "monitors/temporal/new.py": "the code of the monitors",
        "robot/ros/gate/new.py": "the code of the gate and the planner",
    }.items():
        Path("code", name).write_text("{}")
        with pytest.raises(CertificateError, match=rf"issued: {words}\."):
            verify(issued)
        Path("code", name).unlink()


def test_attempts_are_counted_by_task_and_by_program(caprig, monkeypatch):
    monkeypatch.setattr(batch, "play", lambda _, __, seed: (replace(BAD, seed=seed), None))
    other = 'is_at("blue block", on("red block"))'
    tries = [
        (PUT, ON, 1),
        (f"{PUT}\npass", ON, 2),
        ("home()", '[is_at(find("red block"), on("blue block"))]', 3),
        ("wait(1)", other, 1),
        ("home()", other, 4),
    ]
    for program, goal, number in tries:
        result = caprig("certify", "policy.py", *TASK, "--goal", goal, "--json", program=program)
        assert result.json["attempt"] == number, program


@pytest.mark.parametrize("typed", ["yes", "no", None])
def test_a_models_goal_is_certified_only_once_a_person_confirms_it(caprig, monkeypatch, typed):
    monkeypatch.setattr(batch, "play", lambda _, __, seed: (replace(GOOD, seed=seed), None))
    keyboard, screen = os.openpty()
    with open(keyboard, "w") as keys, open(screen) as terminal, ScriptedServer(code(ON), code(PUT)) as server:  # noqa: PTH123
        monkeypatch.setattr("sys.stdin", terminal if typed else io.StringIO("yes\n"))
        monkeypatch.setattr("termios.tcflush", lambda *_: print(typed, file=keys, flush=True))
        options = ("--scene", "two.yaml", "--out", "out", "--jobs", "1", "--base-url", server.url)
        result = caprig("solve", "stack them", *options, "--certify", "--json")
    certification = result.json["certification"]
    assert (result.code, certification["certified"]) == ((0, True) if typed == "yes" else (1, False))
    if typed == "yes":
        assert verify(Path("out")).certificate.goal_author.startswith("a model (")
    else:
        assert not Path("state/attempts").exists() and f"--goal '{ON}'" in certification["reason"]
        again = caprig("certify", "out/policy.py", *TASK, "--json").json
        assert again["certificate"]["goal_author"].startswith("the user")


def test_a_models_goal_is_known_as_one_through_every_result(caprig, monkeypatch):
    monkeypatch.setattr(batch, "play", lambda _, __, seed: (replace(GOOD, seed=seed), None))
    bench = cap.Bench("two.yaml", jobs=1)
    with ScriptedServer(code(ON), code(PUT)) as server:
        run = bench.run(bench.solve("stack them", base_url=server.url))
    with pytest.raises(cap.NotRunError, match="nobody has confirmed it"):
        bench.certify(run, out="out")
    assert bench.certify(run, goal=ON, out="out").passed


def test_figures_that_fall_short_are_refused_under_a_good_seal(issued):
    figures = json.loads((issued / "certificate.json").read_text())
    figures["rehearsal"]["successes"], figures["cross_check"]["successes"] = 95, 17
    (issued / "certificate.json").write_text(Certificate.model_validate(figures).sealed().model_dump_json())
    with pytest.raises(CertificateError, match=r"95 of 100 gives a bound of only 0\.887.*needs 18 of 20"):
        verify(issued)
