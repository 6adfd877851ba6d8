"""What a program and its handler see of each other."""

import time

import pytest

from caprig.cap.program.failure import Failure, Stop
from caprig.cap.program.runtime.sandbox import Limits, evaluate_goal, run_program


def raising(error):
    def handler(call):
        raise error

    return handler


def test_a_call_carries_its_arguments_line_and_variables(table):
    source = (
        "import numpy as np\nn = 'outer'\nblocks = find_all('block')\ngoal = upright(blocks[0])\n"
        "def pause(n):\n    p = np.array([1 / 3, 2])\n    wait(n)\npause(2)\nprint('é', n)\n"
    )
    outcome = run_program(source, table, seed=0)
    assert [call.name for call in table.calls] == ["find_all", "wait"]
    call = table.calls[-1]
    assert (call.arguments, call.line) == ({"seconds": 2.0}, 7)
    assert call.variables == {
        "n": "2",
        "p": "[0.33333, 2.0]",
        "blocks": "[<red block>, <blue block>, <green block>]",
        "goal": "upright('red block')",
    }
    assert (outcome.failure, outcome.output, outcome.variables["n"]) == (None, "é outer\n", "'outer'")


def test_taking_variables_runs_no_code_of_the_program(table):
    source = (
        "class Loud(list):\n    def __repr__(self): home()\n    def __iter__(self): home()\n"
        "class Box:\n    def __repr__(self): home()\n    def __getattribute__(self, name): home()\n"
        "loud, box, loop, big = Loud([1]), Box(), [], ['x' * 10**6, 10**9999]\n"
        "loop.append(loop)\nbox.size = 3\nwait(1)\n"
    )
    variables = run_program(source, table, seed=0).variables
    assert [call.name for call in table.calls] == ["wait"]
    assert (variables["loud"], variables["box"], variables["loop"]) == ("[1]", "Box(size=3)", "[[[...]]]")
    assert len(variables["big"]) == 120


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("def f(x):\n    return 1 / x\nf(0)", 2, "ZeroDivisionError: division by zero"),
        ("home()\npick('cup')", 2, "no single cup"),
        ("home()\nput(", 2, "SyntaxError"),
        ("def f(): f()\nf()", 1, "RecursionError"),
        ("exit(3)", 1, "SystemExit: 3"),
        ("raise KeyboardInterrupt", 1, "KeyboardInterrupt"),
        ("wait(float('nan'))", 1, "must be finite"),
        ("say('x' * 2_000_000)", 1, "bytes at most"),
        ("class Odd(Exception):\n    def __str__(self): return 1 / 0\nraise Odd", 3, "Odd"),
    ],
)
def test_an_uncaught_error_names_the_line(source, line, message, table):
    failure = run_program(source, table, seed=0).failure
    assert (failure.kind, failure.line) == ("exception", line)
    assert message in failure.message


def test_a_handlers_value_error_can_be_caught():
    source = "try:\n    home()\nexcept ValueError as error:\n    print(error)\n"
    outcome = run_program(source, raising(ValueError("too far")), seed=0)
    assert (outcome.failure, outcome.output) == (None, "too far\n")


def test_a_stop_cannot_be_caught():
    source = "print('before')\ntry:\n    home()\nexcept BaseException: print(1)\nfinally: print(2)"
    outcome = run_program(source, raising(Stop("gate", "too fast")), seed=0)
    assert (outcome.failure, outcome.output) == (Failure("gate", 3, "too fast"), "before\n")


@pytest.mark.parametrize("kind", [KeyError, TimeoutError, ConnectionError, KeyboardInterrupt])
def test_any_other_error_of_the_handler_propagates(kind, table):
    with pytest.raises(kind):
        run_program("home()", raising(kind()), seed=0)
    assert run_program("home()", table, seed=0).failure is None


def test_a_seed_fixes_every_random_source(table):
    source = (
        "import random, numpy as np\nprint(random.random(), random.Random().random(), np.random.rand(),"
        " np.random.default_rng().random())\nrandom.seed()\nprint(random.random())"
    )
    first, again, other = (run_program(source, table, seed=seed).output.split() for seed in (1, 1, 2))
    assert first == again
    assert len(set(first + other)) == 10


def test_programs_share_no_state(table):
    assert run_program("import math\nmath.pi = 3\nObject.mark = 1", table, seed=0).failure is None
    outcome = run_program("import math\nprint(math.pi > 3, hasattr(Object, 'mark'))", table, seed=0)
    assert outcome.output == "True False\n"


def test_the_handlers_time_does_not_count():
    limits = Limits(wall_seconds=1.0, cpu_seconds=1.0)
    assert run_program("home()", lambda call: time.sleep(1.1), seed=0, limits=limits).failure is None


def test_a_handler_may_run_another_program(table):
    def handler(call):
        return run_program("print(7)", table, seed=0).output == "7\n"

    assert run_program("print(bool(holding(Object('a', 'b', 'c'))))", handler, seed=0).output == "True\n"


def test_a_goal_binds_on_the_start_and_tests_on_the_end(table):
    def handler(call):
        if call.name == "bound":
            table.positions["red block"] = [0.5, -0.3, 0.02]
        return table(call)

    goal = """
        [upright(nth(find_all("block"), 1, "left")),
         Condition("moved", lambda: np.sign(find("red block").position[1]) < 0, ["red block"])]
    """
    assert evaluate_goal(goal, handler) == [
        {"test": "upright", "obj": "red block"},
        {"test": "custom", "description": "moved", "objs": ["red block"], "holds": True},
    ]
    assert [call.arguments for call in table.calls if call.name == "bound"] == [{}]


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("[upright(b) for b in find_all('cup')]", "empty list"),
        ("[upright('tray'), True]", "a goal is a condition"),
        ("x = 1", "SyntaxError"),
        ("exit()", "SystemExit"),
    ],
)
def test_a_goal_that_gives_no_conditions_fails(goal, message, table):
    assert message in evaluate_goal(goal, table).message
    assert "bound" not in [call.name for call in table.calls]
