"""The names that the docs promise. A release may add to these lists, and never take from them."""

import dataclasses
import inspect
import re
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from caprig import cap, skills
from caprig.robot.ros import names

DOCS = Path(__file__).parents[2] / "docs"
CELL = "--cell --arm --no-catalogue"
TASK = f"--scene --skills --goal {CELL}"
BATCH = "--seeds --min-success --jobs --thresholds --out"
REHEARSAL = f"{BATCH} --engine --first-seed --fault"
MODEL = "--model --base-url --rounds"
SOLVE = f"{TASK} {REHEARSAL} {MODEL} --stronger-model --certify --confidence"
OPTIONS = {
    "solve": SOLVE,
    "repair": f"{SOLVE} --instruction",
    "check": f"--scene --skills {CELL}",
    "run": f"{TASK} {REHEARSAL} --ray --monitors --replay",
    "prompt": TASK,
    "certify": f"{TASK} {BATCH} --confidence",
    "stress": f"{TASK} --budget --seeds --first-seed --mishaps --engine --thresholds --jobs --out",
    "suite": f"--task --list --baseline --ray --skills {CELL} {REHEARSAL} {MODEL}",
    "replay": "--seed --attempt --video --mcap --viewer",
    "skills": "--skills --scene --example --seeds --replay --out --cell --arm --engine --thresholds --jobs",
    "deploy": "--out --cell --arm --scene --goal --skills --thresholds",
    "doctor": "--cell",
    "calibrate": "--cell --board --square --by-hand --out",
    "jog": "--cell --scene --thresholds",
    "perceive": "--camera --labels --find --cell --scene --save-scene",
    "thresholds": "--out --false-alarm-rate",
}
PROGRAM_API = """
    Condition Object Place Pose at beside check close_drawer close_gripper farthest find find_all holding home
    insert inside is_at is_closed is_open largest line_up lined_up move_straight move_to nearest nth on
    open_drawer open_gripper pick place promised push put refuse say skill smallest stack stacked stand_up
    upright wait
"""
PYTHON_API = {
    "Bench": "look check run solve teach repair save_skill skills certify",
    "Options": "scene goal skills cell arm no_catalogue engine fault monitors thresholds seeds first_seed "
    "min_success confidence jobs model stronger_model base_url rounds out",
    "View": "objects picture",
    "Check": "passed diagnostics",
    "Run": "passed source goal rate episodes brief suspects save",
    "Solution": "passed source goal rate episodes brief suspects save",
    "Admission": "passed name reason path trials",
    "Skills": "__iter__ __contains__ __getitem__",
    "Certification": "passed reason certificate folder",
    "InputError": "",
    "ServiceError": "",
    "NotRunError": "",
}


@pytest.mark.parametrize("command", OPTIONS)
def test_a_command_takes_its_options(caprig, command):
    result = caprig(command, "--help")
    assert result.code == 0
    assert {*OPTIONS[command].split(), "--json"} <= set(re.findall(r"--[a-z-]+", result.out))


def test_every_command_is_on_the_page_of_commands(caprig):
    commands = set(re.findall(r"^    (\w+)", caprig("--help").out, re.MULTILINE))
    page = (DOCS / "commands.md").read_text()
    assert commands >= OPTIONS.keys()
    assert [name for name in commands if not re.search(f"`(caprig )?{name}\\b", page)] == []


def test_programs_keep_their_names():
    assert set(PROGRAM_API.split()) <= set(skills.__all__) <= set(dir(skills))


@pytest.mark.parametrize("name", PYTHON_API)
def test_python_keeps_its_names(name):
    kind = getattr(cap, name)
    declared = {key for base in kind.__mro__ for key in inspect.get_annotations(base)}
    declared |= (
        {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    )
    assert set(PYTHON_API[name].split()) <= declared | set(dir(kind))


def test_ros_keeps_its_nodes_and_names():
    scripts = {entry.name: entry for entry in entry_points(group="console_scripts")}
    assert all(callable(scripts[f"caprig-{node}"].load()) for node in ("executor", "gate", "sim-cell"))
    gate = "follow_joint_trajectory gripper_command arm disarm stop reset heartbeat status"
    offered = {value for value in vars(names).values() if isinstance(value, str)}
    assert {*(f"/caprig_gate/{name}" for name in gate.split()), "/caprig_executor/go"} <= offered
