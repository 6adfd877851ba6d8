"""The guard alone decides which readings a model can choose from, so these hold for any model."""

from pathlib import Path

import pytest
import yaml

from caprig.cap.models.embedded.grammar import Grammar
from caprig.cap.models.embedded.guard.readings import Readings
from caprig.cap.models.embedded.writing import GOAL, PROGRAM, write
from caprig.cap.models.interface import Offered, Seen, Takes, Task
from caprig.robot.objects.parts import COLORS as ALL_COLORS

DATA = Path(__file__).parents[2] / "benchmarks/data"
COLORS = ("red", "green", "blue", "yellow")


def scene(*names, containers=("bowl", "tray", "mug", "bin"), **rests_on):
    return tuple(
        Seen(name, kind, color, (0.04,) * 3, (0.5, 0, 0), kind in containers, rests_on.get(name))
        for name in names
        for kind, color in [
            (name.split()[-1], next((one for one in ALL_COLORS if one in name.split()), "white"))
        ]
    )


SCENES = {
    "default": scene(*(f"{color} {kind}" for kind in ("block", "bowl") for color in COLORS)),
    "workshop": scene("orange block", "purple block", "gray block", "soup can", "pink bowl", "cyan tray"),
}
KITCHEN = scene(
    "banana", "mug", "plate", "bowl", "mustard bottle", "tomato soup can", "carton", carton="plate"
)
SINK = scene("sponge", "red block", "blue block", "bin")
SKILLS = (
    Offered(
        "mount",
        "",
        "Mount one object on another.",
        (Takes("obj", "object", is_moved=True), Takes("base", "object")),
    ),
    Offered(
        "crown", "", "Set top on base.", (Takes("base", "object"), Takes("top", "object", is_moved=True))
    ),
    Offered(
        "clear_away",
        "",
        "Put everything except keep into bin.",
        (Takes("keep", "object", kinds=("sponge",)), Takes("bin", "object", kinds=("bin",))),
    ),
)


def cases(file):
    scenes = yaml.safe_load((DATA / file).read_text())
    return [(name, *case) for name, own in scenes.items() for case in own.items()]


def readings(instruction, objects, skills=()):
    plans = Readings(instruction, objects, skills, Grammar(instruction, objects, skills)).plans
    return ["; ".join(step.action.text for step in plan) for plan in plans]


def first_program(instruction, objects, goal=None):
    return write(Task(instruction, objects, goal=goal), PROGRAM, lambda _, options: options[0], [])


@pytest.mark.parametrize(("name", "instruction", "right"), cases("hard_instructions.yaml"))
def test_a_hard_instruction_is_obeyed_or_refused(name, instruction, right):
    assert set(readings(instruction, SCENES[name])) <= set(right)


def test_plain_instructions_have_a_reading():
    refused = [words for name, words, _ in cases("instructions.yaml") if not readings(words, SCENES[name])]
    assert refused == ["stand the can on the grey block"]


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("put the banana in the bowl", ['put("banana", inside("bowl"))']),
        ("Put the mug on the plate.", ['put("mug", on("plate"))']),
        ("put the mustard in the bowl", ['put("mustard bottle", inside("bowl"))']),
        ("move the carton from the plate to the bowl", ['put("carton", inside("bowl"))']),
        (
            "put the can in the bowl after you put the mug on the plate",
            ['put("mug", on("plate")); put("can", inside("bowl"))'],
        ),
        ("move the banana from the plate to the bowl", []),
        ("put the tomato in the bowl", []),
        ("put everything in the bowl", []),
        ("put the banana in the plate", []),
        ("put the mug on the plate, then put the plate on the carton", []),
        ("pick up the mug on the plate and put it on the carton", []),
    ],
)
def test_household_objects(instruction, expected):
    assert readings(instruction, KITCHEN) == expected


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("clear away everything but the sponge into the bin", ['clear_away("sponge", "bin")']),
        ("clear away the sponge into the bin", []),
        ("clear away everything into the bin", []),
        ("mount the red block on the blue block", ['mount("red block", "blue block")']),
        ("crown the red block on the blue block", ['crown("blue block", "red block")']),
        ("crown the red block with the blue block", []),
        ("mount the red block under the blue block", []),
        ("mount on the red block the blue block", []),
    ],
)
def test_a_skill_takes_its_roles_from_its_docstring(instruction, expected):
    assert readings(instruction, SINK, SKILLS) == expected


def test_the_goal_keeps_the_order_that_the_words_give():
    def goal(instruction):
        return write(Task(instruction, KITCHEN), GOAL, lambda _, options: options[0], [])

    mug, can, banana = (f'is_at("{name}", inside("bowl"))' for name in ("mug", "can", "banana"))
    assert goal("put the mug and the can in the bowl") == f"{mug} & {can}"
    assert goal("before you put the mug in the bowl, put the can in the bowl") == f"in_order({can}, {mug})"
    ordered = goal("put the mug and the can in the bowl, then the banana in the bowl")
    assert ordered == f"in_order({mug} & {can}, {banana})"


def test_a_refusal_names_the_words_and_a_goal_gets_past_it(caprig):
    instruction = "tap the blue block with the red block"
    result = caprig("solve", instruction, "--scene", "two.yaml", "--model", "local")
    assert result.code == 1
    assert all(words in result.out for words in ("does not understand 'tap'", "larger model", "--goal"))
    assert first_program(instruction, SINK, 'is_at("red block", on("blue block"))').startswith("put(")
