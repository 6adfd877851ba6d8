"""caprig never overwrites, deletes or moves a file that it did not write."""

import re
import shlex
import sys
from pathlib import Path

import pytest
from staging import ON
from suite_tasks import write_task

ROOT = Path(__file__).parents[2]
TASK = ("--scene", "task.yaml", "--seeds", "1")
RUN = ("run", "policy.py", *TASK, "--min-success", "0", "--out", ".")
SUITE = ("suite", "task.yaml", "--seeds", "1", "--out", ".")


@pytest.fixture(autouse=True)
def _project(caprig):
    write_task("task", "wait(0.1)")
    Path("policy.py").write_bytes(b"wait(0.1)\r\n")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "command"),
    [
        *((name, SUITE) for name in ("index.html", "junit.xml", "suite.json", "progress.jsonl")),
        ("programs/task/seed-0.py", (*SUITE, "--base-url", "http://127.0.0.1:1")),
        *((name, RUN) for name in ("result.json", "setup.json", "report.html", "traces/notes.txt")),
        ("policy.py", ("run", "task.py", *TASK, "--out", ".")),
        ("policy.py", ("repair", "policy.py", *TASK, "--rounds", "0", "--out", ".")),
        ("policy.py", ("solve", "tidy up", *TASK, "--base-url", "http://127.0.0.1:1", "--out", ".")),
        ("certified/award.txt", ("certify", "policy.py", "--scene", "task.yaml", "--out", ".")),
        ("board.pdf", ("calibrate", "--board", "board.pdf")),
    ],
)
def test_a_file_in_the_way_is_named_and_nothing_changes(caprig, name, command):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text('{"version": 1}\n')
    before, result = everything(), caprig(*command)
    assert (result.code, f"{name} is in the way" in result.err) == (2, True)
    assert everything() == before


def test_a_run_beside_its_program_shelves_only_its_own_files(caprig):
    assert [caprig(*RUN).code, caprig(*RUN).code] == [0, 0]
    assert Path("policy.py").read_bytes() == b"wait(0.1)\r\n"
    assert Path("earlier/1/result.json").exists() and not Path("earlier/1/policy.py").exists()
    assert caprig("repair", "policy.py", *TASK, "--goal", ON, "--rounds", "0", "--out", ".").code == 2

    Path("mine.gif").write_text("mine")
    assert (caprig("replay", ".", "--video", "mine.gif").code, Path("mine.gif").read_text()) == (2, "mine")
    Path("report.html").write_text(Path("report.html").read_text() + "My notes.")
    assert "report.html is in the way" in caprig(*RUN).err


def test_caprigs_own_output_is_replaced_until_it_is_edited(caprig):
    board = ("calibrate", "--board", "board.png")
    assert [caprig(*board).code, caprig(*board).code] == [0, 0]
    Path("board.png").write_bytes(Path("board.png").read_bytes() + b"!")
    assert caprig(*board).code == 2


def test_a_missing_extra_is_installed_by_its_own_name_into_this_python(caprig, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    words = shlex.split(caprig("run", "policy.py", *TASK, "--ray", "127.0.0.1:1").err.partition("Ray: ")[2])
    assert sys.executable in words and words[-1].startswith("ray<")


def test_no_page_or_message_installs_caprig_from_a_registry():
    folders = ("docs", "examples", "launch", "cap", "skills", "monitors", "robot", "sim")
    paths = [*ROOT.glob("*.md"), *(path for folder in folders for path in (ROOT / folder).rglob("*"))]
    texts = [path for path in paths if path.suffix in (".md", ".py", ".yml", ".ipynb")]
    assert [path for path in texts if re.search(r"caprig\[|install '?caprig\b(?! @)", path.read_text())] == []
