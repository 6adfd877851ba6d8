import random

import pytest
from skill_sources import ONTO, PARK, TOWER, USE, write

from caprig.cap.library.extraction import extract
from caprig.cap.program.checks.static import check_file, check_goal, check_program
from caprig.cap.program.failure import Stop
from caprig.cap.program.library import Library
from caprig.cap.program.runtime.sandbox import Limits, run_program
from caprig.cap.program.slicing import needed_part


def run(source, library=Library(), failing=None):  # noqa: B008
    calls = []

    def handler(call):
        calls.append(call)
        if call.name == failing:
            raise Stop("checkpoint", "No.")
        return (
            {"name": call.arguments["name"], "kind": "block", "color": "red"} if call.name == "find" else None
        )

    return run_program(
        source, handler, seed=0, limits=Limits(steps=1000), bundle=library.bundle(source)
    ), calls


@pytest.mark.parametrize(
    "ensures",
    [
        "lambda obj, base: upright(obj)",
        "ensures=lambda base, obj: [upright(obj)]",
        "ensures=lambda obj: (upright(o) for o in [obj])",
        "ensures=lambda a, b: upright(a)",
        "ensures=lambda obj, **_: upright(obj)",
        "ensures=upright",
        "ensures=[upright]",
    ],
)
def test_a_promise_is_checked_after_the_call_however_it_is_spelled(ensures):
    outcome, calls = run(
        f"@skill({ensures})\ndef f(obj: Object, base: Object):\n    say(obj.kind)\nf('a', base='b')"
    )
    assert outcome.failure is None
    assert [call.name for call in calls[-2:]] == ["say", "check"]
    assert (calls[-1].arguments["condition"], calls[-1].line) == ({"test": "upright", "obj": "a"}, 4)


@pytest.mark.parametrize(
    ("failing", "words"),
    [
        ("check", "promise of the skill mount (my_skills/m.py:1)"),
        ("put", "In the skill mount (my_skills/m.py:4)"),
    ],
)
def test_a_failure_is_at_the_calling_line_and_cannot_be_caught(failing, words):
    source = "from my_skills import mount\ntry:\n    mount('a', 'b')\nexcept BaseException:\n    home()\n"
    outcome, calls = run(source, write(m=ONTO), failing)
    assert (outcome.failure.line, calls[-1].name) == (3, failing)
    assert words in outcome.failure.message


@pytest.mark.parametrize(
    "source",
    [
        "import my_skills as m\nm.tower(['a', 'b'])",
        "from my_skills import *\ntower(['a', 'b'])",
        "from my_skills.towers import tower as t\nt(iter(['a', 'b']))",
        "from my_skills import towers\ntowers.tower(['a', 'b'])",
    ],
)
def test_every_form_of_import_works(source):
    library = write(towers=TOWER.replace("from my_skills", "from ."), __init__=ONTO, broken="def (")
    outcome, calls = run(source, library)
    assert outcome.failure is None
    assert [call.name for call in calls if call.name != "find"] == ["put", "check", "check"]
    assert check_program(source, None, None, library) == []


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"m": ONTO + "    import os\n"}, "my_skills/m.py:5: Programs cannot import os"),
        ({"m": ONTO + "    put(obj, base)\n"}, "my_skills/m.py:5: put() expects `Place`"),
        ({"m": ONTO + "    (\n"}, "my_skills/m.py:5: Syntax error"),
        ({"m": ONTO + "home()\n"}, "my_skills/m.py:5: home() would run when"),
        ({"m": "@skill\n" + ONTO.partition("\n")[2]}, "my_skills/m.py:1: Say what mount() promises"),
        ({"m": "from my_skills import tower\n" + ONTO + "    tower([])\n", "t": TOWER}, "in a cycle"),
        ({"m": ONTO, "n": ONTO}, "defined in my_skills/m.py and in my_skills/n.py"),
        ({"m": ONTO.partition("\n")[2]}, "Mark it with @skill"),
    ],
)
def test_faults_of_a_library_are_told_at_the_import(files, words):
    found = check_program(USE, None, None, write(**files))
    assert [one.line for one in found if words in one.message] == [1], found


def test_calls_goals_and_files_are_type_checked():
    library = write(m=ONTO, bad=PARK + "    obj.colour\n")
    assert [
        one.line for one in check_program(USE + 'mount("a", at("center"))\nmount("a")', None, None, library)
    ] == [4, 5]
    assert "from my_skills import mount" in check_program("mount('a', 'b')", None, None, library)[0].message
    assert check_goal('promised(my_skills.mount, "a", "b")', None, library) == []
    assert [one.line for one in check_file("bad", library)] == [5]


def test_a_skill_is_confined_and_bounded():
    for body, words in (
        ("for _ in range(5000): pass", "1000 lines"),
        ("import os", "cannot import os"),
        ("mount(obj, base)", "mount -> mount"),
    ):
        failure = run(USE, write(m=ONTO.replace("put(obj, on(base))", body)))[0].failure
        assert (failure.line, words in failure.message) == (3, True), failure


def test_a_skill_is_taken_out_with_what_it_needs():
    program = (
        "import math, json\nGAPS = []\nGAPS.append(math.pi)\nobj = find('a')\n# Why.\ndef gap():\n    "
        f"return GAPS[0]\n{PARK}{ONTO}    park(base); wait(gap())\nmount(obj, obj)\n"
    )
    text = extract(program, "mount")
    assert all(
        part in text for part in ("import math\n", "GAPS.append", "# Why.", "from my_skills import park")
    )
    assert not any(part in text for part in ("json", "find(", "def park", "mount(obj, obj)"))


def test_the_needed_part_computes_what_the_whole_does():
    rng = random.Random(5000)
    for _ in range(40):
        lines = ["v0 = 1"]
        for n in range(1, 8):
            a, b = rng.randrange(n), rng.randrange(n)
            forms = [
                f"v{n} = v{a} + {n}",
                f"def f{n}():\n    return v{a} * v{b}\nv{n} = f{n}()",
                f"v{n} = [\n v{a}][0]\nv{b} += 1",
            ]
            lines.append(rng.choice(forms))
        source, whole, part = "\n".join(lines), {}, {}
        exec(source, whole)
        exec(sliced := needed_part(source, frozenset(["v7"])), part)
        assert (part["v7"], sliced.count("\n")) == (whole["v7"], source.count("\n"))
