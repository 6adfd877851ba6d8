from dataclasses import replace

import pytest
from staging import ON, PUT, block, scene_of

from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.checkpoints import lost_checkpoint, with_checkpoints_of
from caprig.cap.repair.diagnosis.symbolic import SymbolicExecutor
from caprig.robot.model.cell import built_in_cell

CLOSE = 'is_at("red block", on("blue block"), tol=TOL)'
OWN = 'check(Condition("high", lambda: find("red block").position[2] > LEAST, ["red block"]))'


@pytest.fixture(scope="module")
def executors():
    setup = Setup(scene_of(block("red"), block("blue"), block("green")), built_in_cell())
    return {goal: SymbolicExecutor.of(replace(setup, goal=goal), 0) for goal in (None, ON)}


@pytest.mark.parametrize("goal", [None, ON])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"check({ON})", PUT),
        (f"check({ON})", f"{PUT}\nif False:\n    check({ON})"),
        (f"check({ON})", f"{PUT}\nexit()\ncheck({ON})"),
        (f"check({ON})", f"def check(c): pass\n{PUT}\ncheck({ON})"),
        (f"check({ON})", f"{PUT}\ncheck({ON} | ~{ON})"),
        (f"check({ON})", f'{PUT}\ncheck({ON})\nput("red block", at("center"))'),
        (f"check({ON})", f'{PUT}\ncheck(upright("red block"))'),
        (f'check({ON} & upright("red block"))', f"{PUT}\ncheck({ON})"),
        (f"TOL = 0.001\ncheck({CLOSE})", f"TOL = 0.5\n{PUT}\ncheck({CLOSE})"),
        (f"TOL = 0.001\ncheck({CLOSE})", f"{PUT}\ncheck({ON})"),
        (f"LEAST = 0.05\n{OWN}", f"LEAST = 0.0\n{PUT}\n{OWN}"),
        (f"1 / 0\ncheck({ON})", PUT),
        (f"1 / 0\ncheck({ON})", f"{PUT}\n1 / 0"),
        (f"1 / 0\ncheck({ON})", f'1 / 0\n{PUT}\ncheck(upright("red block"))'),
        (f"if False:\n    check({ON})", f"{PUT}\n1 / 0"),
        ('check(is_at("rde", on("blue block")))', f"{PUT}\n1 / 0"),
        (
            'a = "red block"\ncheck(is_at(a, on("blue block")))',
            f'a = "green block"\n{PUT}\ncheck(is_at(a, on("blue block")))',
        ),
    ],
)
def test_removing_or_weakening_is_seen(executors, goal, old, new):
    assert lost_checkpoint(old, new, lambda: executors[goal]).startswith("check(")


@pytest.mark.parametrize("goal", [None, ON])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"check({ON})", f'{PUT}\nred = find("red block")\ncheck(is_at(red, on("blue block")))\nhome()'),
        (f"check({ON})", f'{PUT}\ncheck({ON} & upright("red block"))'),
        (f"TOL = 0.02\ncheck({CLOSE})", f"TOL = 0.01\n{PUT}\ncheck({CLOSE})"),
        (f"LEAST = 0.05\n{OWN}", f"LEAST = 0.05\n{PUT}\n{OWN}"),
        (f"1 / 0\ncheck({ON})", f"{PUT}\ncheck({ON})"),
        (f"1 / 0\ncheck({ON})", f"{PUT}\n1 / 0\ncheck({ON})"),
        ('check(is_at("rde", on("blue block")))', f"{PUT}\ncheck({ON})"),
        (
            'pick("red block")\ncheck(holding("red block"))',
            'pick("red block")\ncheck(holding("red block"))\nplace(on("blue block"))',
        ),
    ],
)
def test_rewording_or_tightening_is_allowed(executors, goal, old, new):
    assert lost_checkpoint(old, new, lambda: executors[goal]) is None


def test_only_a_goal_lets_a_check_of_the_wrong_thing_be_corrected(executors):
    old = 'base = "green block"\nput("red block", on(base))\ncheck(is_at("red block", on(base)))'
    for new in (old.replace("green", "blue"), f"{PUT}\ncheck({ON})"):
        assert lost_checkpoint(old, new, lambda: executors[ON]) is None
        assert lost_checkpoint(old, new, lambda: executors[None])


def test_checkpoints_are_carried_over_with_what_they_need(executors):
    old = 'red = find("red block")\nspare = 1\npick(red)\ncheck(is_at(red, on("blue block")))\n'
    new = with_checkpoints_of(old, f"{PUT}\n")
    assert (
        "spare" not in new and "pick" not in new and lost_checkpoint(old, new, lambda: executors[ON]) is None
    )


def test_a_carried_checkpoint_brings_its_imports_and_helpers(executors):
    old = (
        "import math\nimport random\nLEAST = 0.05\n"
        "def is_high(obj):\n    return math.fabs(obj.position[2]) > LEAST\n"
        "def attempt():\n    pick('red block')\nattempt()\n"
        "check(Condition('high', lambda: is_high(find('red block')), ['red block']))\n"
    )
    new = with_checkpoints_of(old, f"{PUT}\n")
    assert "random" not in new and "attempt" not in new
    assert not executors[ON].sketch(new).crashed and lost_checkpoint(old, new, lambda: executors[ON]) is None


@pytest.mark.parametrize("keyword", ["ensures=", ""])
def test_a_skills_promise_is_a_checkpoint(executors, keyword):
    old = (
        f"@skill({keyword}lambda a, b: is_at(a, on(b)))\ndef mount(a: Object, b: Object) -> None:\n"
        '    "Put a on b."\n    pick(a)\nmount(find("red block"), find("blue block"))'
    )
    mended = old.replace("pick(a)", "put(a, on(b))")
    assert lost_checkpoint(old, mended, lambda: executors[ON]) is None
    for new in (
        PUT,
        old.replace("is_at(a, on(b))", "holding(a)"),
        mended.replace("mount(find", "print(find"),
    ):
        assert "mount()" in lost_checkpoint(old, new, lambda: executors[ON])


def test_what_a_promise_reads_is_a_part_of_it(executors):
    old = (
        "TOL = 0.01\n@skill(ensures=lambda a: is_at(a, at((0.5, 0.0)), tol=TOL))\n"
        'def centre(a: Object) -> None:\n    "Centre it."\n    pick(a)\ncentre(find("red block"))'
    )
    new = old.replace("0.01", "0.5")
    assert lost_checkpoint(old, new, lambda: executors[ON]) == "centre()'s TOL = 0.01"
    assert lost_checkpoint(old, new, lambda: executors[ON], broken_lines=[1]) is None
