import errno
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from skill_sources import ONTO, PARK, TOWER, USE, vouch, write
from staging import two_blocks

from caprig.cap.certify.bindings import library_bindings
from caprig.cap.library import admission
from caprig.cap.library.examination import Examination
from caprig.cap.library.examples import keep_example, similar_examples
from caprig.cap.library.folder import find_library, read_record
from caprig.cap.library.offers import offered_skills
from caprig.cap.library.saved import list_skills, remove_skill
from caprig.cap.models.embedded.grammar import Grammar
from caprig.cap.models.embedded.model import page
from caprig.cap.models.embedded.writing import GOAL, PROGRAM
from caprig.cap.models.embedded.writing import write as answer
from caprig.cap.models.interface import Seen, Task
from caprig.cap.models.prompt import prompt_text
from caprig.cap.notebook.narration import Transcript
from caprig.cap.program.checks.static import check_goal, check_program
from caprig.cap.program.library import Library
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.identity import hashes_of
from caprig.cap.workflows.skill_notes import show_examination
from caprig.robot.errors import InputError

ON = 'is_at("red block", on("blue block"))'
SEEN = tuple(Seen(f"{c} block", "block", c, (0.04,) * 3, (0.5, 0, 0)) for c in ("red", "blue", "green"))


def statuses():
    return {skill.name: skill.status for skill in list_skills(find_library())}


def test_an_edit_reaches_the_skills_and_hashes_that_depend_on_it_and_no_others(cell):
    def hashes(program):
        setup = Setup(two_blocks(), cell, library=find_library())
        return library_bindings(program, setup), hashes_of(program, setup)

    programs = ["from my_skills import tower", "from my_skills import park"]
    write(both=f"from caprig.skills import put\n{PARK}\n# Mounting.\n{ONTO}", tower=TOWER)
    for name in ("mount", "park", "tower"):
        vouch(name)
    tower, park = map(hashes, programs)
    write(both=f"from caprig.skills import home, put\n{PARK}\n# Mounts.\n{ONTO}    home()\n")
    assert statuses() == {"mount": "changed", "park": "verified", "tower": "changed"}
    assert all(now != then for now, then in zip(hashes(programs[0]), tower, strict=True))
    assert hashes(programs[1]) == park
    assert [skill.name for skill in offered_skills(find_library())] == ["park"]


@pytest.mark.parametrize("text", ["", "{", "[]", '{"version": 2}'])
def test_a_damaged_record_leaves_a_skill_unverified(text):
    write(m=ONTO)
    vouch("mount")
    Path("my_skills/verified/mount.json").write_text(text)
    assert statuses() == {"mount": "unverified"}


def test_removing_loses_nothing_and_names_dependants():
    library = write(both=PARK + ONTO, tower=TOWER, __init__="MINE = 1\n")
    removal = remove_skill("mount", library)
    assert (removal.dependants, removal.kept_at.read_text()) == (("tower",), PARK + ONTO)
    assert statuses() == {"park": "unverified", "tower": "broken"}
    assert remove_skill("tower", library).kept_at.read_text() == TOWER
    assert Path("my_skills/__init__.py").read_text() == "MINE = 1\n"


def test_writers_at_once_and_a_full_disk_lose_nothing(cell, monkeypatch):
    write(mount=ONTO)
    vouch("mount")
    evidence, setup = read_record(Path("my_skills"), "mount").scenes[0], Setup(two_blocks(), cell)
    monkeypatch.setattr(admission, "_refused_unseen", lambda *_: None)
    monkeypatch.setattr(admission, "ground_of", lambda *_: None)
    monkeypatch.setattr(admission, "_examined", lambda name, *_: Examination(name, evidence))
    names = [f"park{n}" for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: admission.admit(PARK.replace("park", name), setup), names))
    assert statuses() == dict.fromkeys(["mount", *names], "verified")
    assert all(name in Path("my_skills/__init__.py").read_text() for name in names)

    again = admission.admit(PARK.replace("park", "park0") + "    home()\n", setup)
    assert Path(again.replaced).read_text() != Path(again.path).read_text()
    show_examination(told := Transcript(), again)
    assert "the earlier park0, which is kept as my_skills/removed/park0.1.py" in str(told.lines)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        admission.admit(ONTO + "    home()\n", setup)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_examples_are_kept_only_in_a_library_and_shown_while_they_hold(cell):
    instruction, setup = "mount the red block on the blue block", Setup(two_blocks(), cell, ON)
    assert (keep_example(instruction, "home()", setup), list(Path().iterdir())) == (None, [])
    setup = replace(setup, library=write(m=ONTO))
    assert keep_example(instruction, USE, setup) is None
    vouch("mount")
    keep_example(instruction, USE, setup)
    asked = "mount the green block on the red block"
    task = Task(
        asked, SEEN, None, None, offered_skills(setup.library), similar_examples(asked, setup.library)
    )
    assert USE in prompt_text(task)
    assert "def mount(obj: Object, base: Object)" in prompt_text(task)
    assert f"# {instruction}\nmount(red block, blue block)\n" in page(task, PROGRAM)
    assert similar_examples("open the drawer", setup.library) == ()
    assert similar_examples(asked, write(m=ONTO + "    home()\n")) == ()
    assert Library.from_document(setup.library.document(USE)) == setup.library


def test_the_embedded_grammar_uses_a_skill_in_a_longer_task():
    library = write(m=ONTO)
    vouch("mount", obj=True, base=False)
    task = Task(
        "mount the red block on the blue block, then put the green block on the left side",
        SEEN,
        skills=offered_skills(library),
    )

    def choosing(*lines):
        return lambda written, options: (*lines, "#")[len(written)] if options else ""

    offered = [step.action.text for step in Grammar(task.instruction, SEEN, task.skills).next_steps(())]
    assert len(offered) == 3, "the skill on its own clause's objects, either way round, or the other clause"
    first = 'mount("red block", "blue block")'
    program = answer(task, PROGRAM, choosing(first, 'put("green block", at("left side"))'), [])
    goal = answer(task, GOAL, choosing(first, 'is_at("green block", at("left side"))'), [])
    assert program.startswith(
        'from my_skills import mount\n\nmount(find("red block"), find("blue block"))\nput('
    )
    assert goal.startswith("promised(my_skills.mount, ")
    assert check_program(program, SEEN, None, library) == check_goal(goal, SEEN, library) == []
