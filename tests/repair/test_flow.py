import ast
import random

import pytest

from caprig.cap.repair.diagnosis.edits import Literals
from caprig.cap.repair.diagnosis.flow import Flow

PROGRAM = """\
LIFT = 0.1
unused = 3
def above(thing, extra):
    point = thing.position
    point[2] += LIFT + extra
    return point
def visit(thing):
    move_to(above(thing, 0.0))
target = find("red block")
target = find("blue block")
if unused:
    target = find("green block")
visit(target)
for step in range(3):
    wait(pause if step else 0)
    pause = step / 2
"""


@pytest.mark.parametrize(
    ("stack", "lines"), [([8, 13], {8, 6, 5, 4, 1, 13, 12, 11, 10, 2}), ([15], {15, 14, 16}), ([9], {9})]
)
def test_a_slice_has_what_can_reach_the_line_and_nothing_else(stack, lines):
    found = [statement.lines[0] for statement in Flow(PROGRAM).feeding(stack)]
    assert (found[0], set(found)) == (stack[0], lines)


def test_lines_know_their_function_and_their_branch():
    flow = Flow(PROGRAM)
    assert (flow.function_at(5), flow.function_at(9), flow.branches_round(12)) == ("above", None, [11])


def test_what_a_checkpoint_or_a_promise_asks_for_is_never_a_number_to_change():
    source = "@skill(ensures=lambda: near(0.01))\ndef f(gap=-0.02):\n    check(is_at(a, b, tol=0.03))\n"
    assert [number.value for number in Literals(source).numbers] == [-0.02]


def test_an_edit_changes_its_number_and_no_other_text():
    rng = random.Random(0)
    for _ in range(100):
        values = [rng.choice((rng.randint(-9, 9), round(rng.uniform(-2, 2), 3))) for _ in range(4)]
        template = 'say("größe 1.5"); x = ({}, {})  # 2\ny = [\n  {},\t{}]\n'
        index, source = rng.randrange(4), template.format(*values)
        edited = Literals(source).numbers[index].set_to(-0.125).applied_to(source)
        values[index] = -0.125
        assert edited == template.format(*values) and ast.parse(edited)
