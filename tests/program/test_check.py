import random
import re

import pytest

from caprig.cap.program.checks import type_checker
from caprig.cap.program.checks.static import MAX_DIAGNOSTICS, check_goal, check_program
from caprig.robot.errors import InputError

# Each is the second line of a program, with a part of the one message that it must give.
FAULTS = [
    ("put(b, on(b)", "Syntax error"),
    ("  home()", "Indent"),
    ("return 1", "outside function"),
    ("import os", "cannot import os"),
    ("import time", "wait(seconds)"),
    ("from . import other", "cannot import ."),
    ("from numpy import ctypeslib", "cannot import ctypeslib"),
    ("from caprig.skills import api", "api"),
    ("import numpy as np; np.fromfile('x')", "attribute fromfile"),
    ("import numpy as np; say(np.lib)", "cannot import numpy.lib"),
    ("import random; say(random._os)", "_os"),
    ("open('x')", "cannot use open"),
    ("eval('1')", "cannot use eval"),
    ("__import__('os')", "cannot use __import__"),
    ("say(b.__class__.__mro__.__name__)", "attribute __"),
    ("say((x for x in []).gi_frame)", "attribute gi_frame"),
    ("async def f(): ...", "async"),
    ("home()  # type: ignore", "Remove the comment"),
    ("home()  #ty:ignore[x]", "Remove the comment"),
    ("put(b, 'red bowl')", "on(obj), inside(obj)"),
    ("put(b, None)", "cannot take None"),
    ("pick(3)", "pick() expects"),
    ("pick(find_all('block'))", "list[Object]"),
    ("pick()", "It is pick(obj"),
    ("pick(b, speed=1)", "`speed`"),
    ("home(1)", "It is home()"),
    ("wait('long')", "expects `float`"),
    ("check(not holding(b))", "&, | and ~"),
    ("say(b.colour)", "Did you mean `color`"),
    ("say(b.position.x)", "[0], [1] and [2]"),
    ("say('red block'.position)", "find(name)"),
    ("say(b.pose())", "Drop the brackets"),
    ("place = on(b); place(place)", "rename the variable"),
    ("say(b + 1)", ".position"),
    ("say('at ' + 1)", "str()"),
    ("say(len(b))", "found `Object`"),
    ("b.position = b.position", "put(obj, place)"),
    ("for x in b: pick(x)", "find_all()"),
    ("height: float = 'tall'", "Expected `float`"),
    ("pik(b)", "Did you mean `pick`"),
    ("say(np.pi)", "import numpy as np"),
    ("from caprig.skills import puts", "Did you mean `put`"),
    ("pick('red blok')", "Did you mean 'red block'"),
    ("pick(obj='banana')", "It holds: blue block, blue bowl"),
    ("stack(['red block', 'pink block'])", "no 'pink block'"),
    ("stack([b], base='shelf')", "no 'shelf'"),
    ("pick(find('block', color='gren'))", "Did you mean 'green'"),
    ("stack(find_all('block', 'pink'))", "The colours are: blue, green, red"),
    ("stack(find_all('block', without=['red bock']))", "no 'red bock'"),
    ("stack(find_all('cup'))", "no 'cup'"),
    ("if find_all('blocks'): home()", "Did you mean 'block'"),
    ("name = 'red cube'; pick(name)", "no 'red cube'"),
    ("for name in ['red block', 'red cube']: pick(name)", "no 'red cube'"),
    ("put(b, on('left side'))", "use at('left side')"),
    ("import caprig.skills as s; s.pick('cup')", "no 'cup'"),
    ("put(b, beside(b, 'behind'))", "Choose from: left"),
    ("put(b, at('top left'))", "not a spot"),
    ("put(b, at((0.5, 0.1, 0.0)))", "Give it (x, y)."),
    ("move_to([0.5, 0.1])", "Give it (x, y, z)."),
    ("line_up([b], direction='horizontl')", "Did you mean 'horizontal'"),
    ("stack('block')", "find_all('block')"),
    ("is_at(b, on('tray'))", "check(...)"),
    ("~holding(b) & upright(b)", "check(...)"),
    ("[upright(x) for x in find_all('block')]", "check(...)"),
    ("on(b)", "nothing moves"),
    ("home", "home(...)"),
]


@pytest.mark.parametrize(("line", "expected"), FAULTS)
def test_a_fault_gives_its_line_and_a_hint(line, expected, known):
    found = check_program(f"b = find('red block')\n{line}\n", known)
    assert {diagnostic.line for diagnostic in found} == {2}
    assert any(expected in diagnostic.message for diagnostic in found), found


def test_an_annotated_helper_is_checked_inside_and_out():
    source = "def lift(obj: Object) -> Place:\n    pick(obj.nam)\n    return 3\nlift(0.5)\n"
    assert [found.line for found in check_program(source, None)] == [2, 3, 4]


def test_a_name_is_reported_on_its_own_line_and_only_with_a_scene(known):
    source = (
        "try:\n    stack([\n        'red block',\n        'cup',\n    ])\nexcept TypeError:\n    home()\n"
    )
    assert [found.line for found in check_program(source, known)] == [4]
    assert check_program(source, None) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", "empty"),
        ('"""Later."""\n# put()\nfrom caprig.skills import put\n', "empty"),
        ("def main():\n    home()\n", "main() is never called"),
        ("home()\n" * 20_000, "longer than"),
        ("x = " + "-" * 200 + "1", "nested"),
        ("x = 1" + " + 1" * 20_000, "nested"),
        ("home()\0", "Syntax error"),
        ("say('\ud800')", "Syntax error"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_a_whole_program_is_refused(source, expected):
    (found,) = check_program(source, None)
    assert found.line == 1
    assert expected in found.message


def test_the_list_is_bounded():
    assert len(check_program("import os\n" * 100, None)) == MAX_DIAGNOSTICS


def test_the_users_folder_and_configuration_do_not_matter(tmp_path, monkeypatch):
    (tmp_path / "ty").mkdir()
    for name in ("ty.toml", "ty/ty.toml"):
        (tmp_path / name).write_text('[rules]\ninvalid-argument-type = "ignore"\n')
    (tmp_path / ".ignore").write_text("*\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("TY_CONFIG_FILE", str(tmp_path / "ty.toml"))
    assert len(check_program("pick(3)\n", None)) == 1


def test_a_missing_checker_is_a_set_up_error(tmp_path, monkeypatch):
    monkeypatch.setattr(type_checker, "find_ty_bin", lambda: str(tmp_path / "ty"))
    with pytest.raises(InputError, match="type checker"):
        check_program("home()\n", None)


def test_mangled_programs_never_crash_the_check(known):
    words = re.findall(r"[\w']+|\S", "for b in find_all('block'): put(b, on(find('bowl', color=b.color)))")
    rng = random.Random(0)
    for _ in range(150):
        mangled = list(words)
        mangled[rng.randrange(len(words))] = rng.choice([*words, "", "*", "None", "[]", "3", "\n", "lambda:"])
        source = " ".join(mangled)
        assert all(1 <= found.line <= 2 and found.message for found in check_program(source, known)), source


@pytest.mark.parametrize(
    "goal",
    [
        ' is_at("red block", on("blue block"))  # a comment',
        '[is_at(b, inside("red bowl"))\n for b in find_all("block") if b.color != "red" and upright(b)]',
        'stacked(find_all("block")) & ~holding("red block"), upright("red block")',
        '[upright(b) for b in find_all("block")] + [lined_up(find_all("bowl"), "vertical")]',
        'Condition("near", lambda: np.linalg.norm(find("tray").position) < math.pi, ["tray"])',
    ],
)
def test_a_valid_goal_passes(goal, known):
    assert check_goal(goal, known) == []


@pytest.mark.parametrize(
    ("goal", "line", "expected"),
    [
        ("", 1, "one expression"),
        ("x = holding('tray')", 1, "one expression"),
        ("[]", 1, "empty list"),
        ("on('tray')", 1, "not `Place`"),
        ("all(upright(b) for b in find_all('block'))", 1, "not `bool`"),
        ("upright('tray') and holding('tray')", 1, "& and |"),
        ("[upright('tray'),\n put('tray', at('center'))]", 2, "cannot call put()"),
        ("[upright('tray'),\n upright(3)]", 2, "upright() expects"),
        ("upright('try')", 1, "Did you mean 'tray'"),
        ("upright(open('x').read())", 1, "cannot use open"),
    ],
)
def test_a_faulty_goal_is_refused(goal, line, expected, known):
    found = check_goal(goal, known)
    assert any(each.line == line and expected in each.message for each in found), found
