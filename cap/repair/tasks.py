"""What a model is told about a task."""

from dataclasses import replace

from caprig.cap.library.examples import similar_examples
from caprig.cap.library.offers import offered_skills
from caprig.cap.models.interface import Seen, Task
from caprig.cap.rehearsal.episode import environment_of
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import is_nameable
from caprig.cap.report.annotation import annotated
from caprig.monitors.conditions.joints import parts_of, position_in_words
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import vec3
from caprig.robot.objects.world_state import ObjectState, WorldState
from caprig.robot.safety.gate import GateError
from caprig.skills.control.looking import survey
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import HaltError


def describe_task(instruction: str, setup: Setup, seed: int) -> Task:
    """From what the camera shows of one layout. One on the wrist surveys the table first."""
    if setup.scene.variables:
        values = ", ".join(f"{name} = {value!r}" for name, value in setup.scene.constants(seed).items())
        told = f"{instruction} (Each $name is a constant NAME, set anew for each layout. Here {values}.)"
        return replace(describe_task(told, setup.for_seed(seed), seed), goal=setup.goal)
    seen, picture = observe(setup, seed, only_nameable=True)
    skills, examples = offered_skills(setup.library), similar_examples(instruction, setup.library)
    return Task(instruction, seen, picture, setup.goal, skills, examples)


def _part_in_words(part: ObjectState) -> str:
    assert part.linkage
    joint = part.linkage.joint
    kind = "hinge" if joint.is_hinge else "slide"
    return f"{part.linkage.link.name}: a {kind} at {position_in_words(joint, part.linkage.value)}"


def observe(setup: Setup, seed: int, only_nameable: bool = False) -> tuple[tuple[Seen, ...], bytes]:
    """What perception finds in one layout, and a labelled PNG of it.

    `only_nameable` leaves out each name or colour that it made up, and that the static check would refuse.
    """
    robot = environment_of(replace(setup, fault=None)).reset(seed).robot
    context = SkillContext(robot, setup.cell, setup.catalogue, Monitoring("off"), lambda _: None)
    try:
        survey(context)
    except (HaltError, GateError) as error:
        raise InputError(str(error)) from error
    objects, frame = context.belief.objects, context.belief.overview
    assert frame

    def may_say(words: str, color: str | None = None) -> bool:
        return not only_nameable or is_nameable(words, color, setup)

    objects = WorldState(
        {
            name: thing
            for name, thing in objects.items()
            if may_say(name) and (thing.is_part or may_say(thing.kind))
        }
    )
    seen = tuple(
        Seen(
            name,
            thing.kind,
            thing.color if may_say(name, thing.color) else "",
            thing.solid.size,
            vec3(thing.solid.position),
            thing.solid.is_container,
            min(thing.rests_on & objects.keys(), default=None),
            tuple({slot.name: None for one in (thing, *parts_of(thing, objects)) for slot in one.slots}),
            tuple(_part_in_words(part) for part in parts_of(thing, objects)),
        )
        for name, thing in objects.items()
        if not thing.is_part
    )
    solids = {name: thing.solid for name, thing in objects.items()}
    return seen, annotated(frame, solids, setup.cell.work_area)
