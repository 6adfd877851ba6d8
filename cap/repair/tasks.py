"""What a model is told about a task, and the goal that it writes for one."""

import ast
from dataclasses import replace
from io import BytesIO

from PIL import Image

from caprig.cap.library.examples import similar_examples
from caprig.cap.library.offers import offered_skills
from caprig.cap.models.interface import Attempt, Model, NoAnswer, Seen, Task, Usage
from caprig.cap.program.source import parse
from caprig.cap.rehearsal.episode import Setup, start_world
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.vetting import vet_goal
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.errors import InputError
from caprig.robot.gate import GateError
from caprig.robot.geometry import vec3
from caprig.skills.events import HaltError
from caprig.skills.looking import survey
from caprig.skills.rig import Rig

_GOAL_TRIES = 3


class NoGoalError(Exception):
    """The model refused the instruction, or wrote no goal that can be used."""

    def __init__(self, reason: str, usage: Usage) -> None:
        super().__init__(reason)
        self.usage = usage


def describe_task(instruction: str, setup: Setup, seed: int) -> Task:
    """From what the camera shows of one layout. One on the wrist surveys the table first."""
    if setup.scene.variables:
        values = ", ".join(f"{name} = {value!r}" for name, value in setup.scene.constants(seed).items())
        told = f"{instruction} (Each $name is a constant NAME, set anew for each layout. Here {values}.)"
        return replace(describe_task(told, setup.for_seed(seed), seed), goal=setup.goal)
    world, _ = start_world(setup, seed)
    rig, picture = Rig(world, setup.cell, setup.catalogue, Monitoring("off"), lambda _: None), BytesIO()
    try:
        survey(rig)
    except (HaltError, GateError) as error:
        raise InputError(str(error)) from error
    belief = rig.belief
    assert belief.overview
    image = Image.fromarray(belief.overview.color)
    image.crop(image.getbbox()).save(picture, "PNG")
    seen = (
        Seen(
            thing.name,
            thing.kind,
            thing.color,
            thing.solid.size,
            vec3(thing.solid.position),
            thing.solid.is_container,
            min(thing.rests_on, default=None),
            tuple(slot.name for slot in thing.slots),
        )
        for thing in belief.objects.values()
    )
    return Task(
        instruction,
        tuple(seen),
        picture.getvalue(),
        setup.goal,
        offered_skills(setup.library),
        similar_examples(instruction, setup.library),
    )


def write_goal(model: Model, task: Task, setup: Setup, seed: int) -> tuple[str, Usage]:
    """A goal that passes the static check and can be bound to the layout. The model sees no program."""
    rejected: list[Attempt] = []
    usage, problem = Usage(), ""
    for _ in range(_GOAL_TRIES):
        try:
            reply = model.write_goal(task, rejected)
        except NoAnswer as error:
            usage, problem = usage + error.usage, str(error)
            if error.ask_again:
                continue
            raise NoGoalError(f"The model wrote no goal: {error}", usage) from error
        usage, goal = usage + reply.usage, reply.source.strip()
        if (reason := refusal_in(goal)) is not None:
            raise NoGoalError(f"The model refused the instruction: {reason}", usage)
        try:
            vet_goal(replace(setup, goal=goal), seed)
        except GoalError as error:
            rejected.append(Attempt(goal, problem := str(error)))
        else:
            return goal, usage
    raise NoGoalError(
        f"The model wrote no usable goal in {_GOAL_TRIES} tries. {problem} Give one with --goal.", usage
    )


def refusal_in(source: str) -> str | None:
    """The reason, if the code does nothing but refuse."""
    try:
        tree = parse(source)
    except SyntaxError:
        return None
    match [node for node in ast.iter_child_nodes(tree) if not isinstance(node, ast.Import | ast.ImportFrom)]:
        case [ast.Expr(ast.Call(ast.Name("refuse"), [ast.Constant(str(reason))]))]:
            return reason
    return None
