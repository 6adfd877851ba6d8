"""What a model is told about a task."""

from dataclasses import replace
from io import BytesIO

from PIL import Image

from caprig.cap.library.examples import similar_examples
from caprig.cap.library.offers import offered_skills
from caprig.cap.models.interface import Seen, Task
from caprig.cap.rehearsal.episode import Setup, start_world
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import vec3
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
    world, _ = start_world(setup, seed)
    context, picture = (
        SkillContext(world, setup.cell, setup.catalogue, Monitoring("off"), lambda _: None),
        BytesIO(),
    )
    try:
        survey(context)
    except (HaltError, GateError) as error:
        raise InputError(str(error)) from error
    belief = context.belief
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
