"""What the commands say of files that are nearly right."""

import errno
import json
from pathlib import Path

import pytest

from caprig.cap.cli.main import main
from caprig.cap.library.folder import MAX_FILES

SCENE = """\
objects:
  - {name: red block, shape: box, size: 0.04}
  - {name: blue block, shape: box, size: 0.04, position: [0.5, 0]}
goal: is_at("red block", on("blue block"))
"""
SKILL = '''\
@skill(ensures=lambda top, base: is_at(top, on(base)))
def cap(top: Object, base: Object) -> None:
\t"""Put one object on another."""
    put(top, on(base))
'''


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_skills").mkdir()
    Path("task.py").write_text("home()\n")


def test_a_skill_file_is_read_as_a_program_is_and_keeps_its_lines(capsys):
    Path("task.py").write_text('from my_skills import cap\ncap(find("red block"), find("blue block"))\n')
    Path("my_skills/cap.py").write_text(f"\ufeff```python\n{SKILL}```\n", newline="\r\n")
    assert main(["check", "task.py"]) == 0
    Path("my_skills/cap.py").write_text(f"```python\n{SKILL.replace('put(', 'putt(')}```\n")
    assert main(["check", "task.py"]) == 1
    assert "my_skills/cap.py:5: " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("count", "size", "words"), [(MAX_FILES + 1, 0, "may have 1000"), (11, 999_000, "10 MB")]
)
def test_a_library_has_limits(count, size, words, capsys):
    for number in range(count):
        Path(f"my_skills/s{number}.py").write_text("#" * size)
    assert main(["skills"]) == 2 and words in capsys.readouterr().err


def test_a_bad_goal_and_a_far_object_have_their_lines(capsys):
    Path("task.yaml").write_text(SCENE.replace("0.5, 0", "1.2, 0").replace('on("blue', 'on("bleu'))
    assert main(["run", "task.py", "--scene", "task.yaml", "--json"]) == 2
    out, err = capsys.readouterr()
    assert "task.yaml, line 4: There is no 'bleu block'" in json.loads(out)["error"]
    assert "task.yaml, line 3: 'blue block' is 0.55 m outside the work area" in err


@pytest.mark.slow
def test_a_suite_that_cannot_write_one_report_replaces_none(monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        if path.suffix == ".xml":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    Path("task.yaml").write_text(SCENE)
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    assert main(["suite", "task.yaml", "--seeds", "1", "--jobs", "1", "--out", "out"]) == 2
    assert sorted(path.name for path in Path("out").iterdir()) == ["failures", "progress.jsonl"]
