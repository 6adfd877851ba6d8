"""Where a skill is tried: in the set-up's scene, or in those of its record."""

import re
from collections.abc import Sequence
from dataclasses import replace

import yaml
from pydantic import ValidationError

from caprig.cap.library.examination import trial_setup
from caprig.cap.library.records import Evidence, Usage
from caprig.cap.library.saved import declaration_of, get_skill, home_of
from caprig.cap.library.usages import guessed_usages, observed_usages
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.slicing import is_main_block, only_defines, statements
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.robot.errors import InputError
from caprig.robot.io.documents import explain
from caprig.sim.scene.scene import Scene

_USAGE_SEED = 0

Ground = tuple[Setup, Sequence[Usage]]
"""A scene to draw trials from, and how the skill is called in it."""


def ground_of(name: str, setup: Setup, example: str | None) -> Ground:
    """From the example, or else its own file's main block, or else its signature."""
    setup, own = trial_setup(setup, _USAGE_SEED), setup.library.files[home_of(name, setup.library)]
    if example is None and any(map(is_main_block, statements(own))):
        example = re.sub(
            r"^(\s*from )\.(\w)?",
            lambda m: f"{m[1]}{LIBRARY}{'.' + m[2] if m[2] else ''}",
            own,
            flags=re.MULTILINE,
        )
    usages: Sequence[Usage] = ()
    if example and not only_defines(example):
        # Names are left to the trials, which say more of one that is written into the skill.
        if faults := vet_for(example, replace(setup, use_catalogue=False)):
            raise InputError(
                f"The program that calls {name}() is refused. Line {faults[0].line}: {faults[0].message}"
            )
        usages = observed_usages(name, example, setup, _USAGE_SEED)
    return setup, usages or guessed_usages(declaration_of(name, setup.library), setup, _USAGE_SEED)


def recorded_grounds(name: str, setup: Setup) -> list[Ground]:
    """If its parameters have changed since, the signature stands in for the recorded usages."""
    record, skill = get_skill(name, setup.library).record, declaration_of(name, setup.library)
    own = {one.name for one in skill.parameters}
    required = {one.name for one in skill.parameters if one.default is None and "*" not in one.passing}
    grounds = []
    for evidence in record.scenes if record else ():
        then = trial_setup(replace(setup, scene=_scene_of(name, evidence)), _USAGE_SEED)
        fits = evidence.usages and all(required <= set(usage.arguments) <= own for usage in evidence.usages)
        grounds.append((then, evidence.usages) if fits else ground_of(name, then, None))
    return grounds


def _scene_of(name: str, evidence: Evidence) -> Scene:
    lead, hint = f"The scene that {name} was verified on cannot be used", "Give one with --scene."
    try:
        return Scene.model_validate(yaml.safe_load(evidence.scene))
    except ValidationError as error:
        raise InputError(f"{lead}: {explain(error.errors()[0], Scene)} {hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{lead}: it is not YAML. {hint}") from error
