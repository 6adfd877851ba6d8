"""Programs that were confirmed or certified, kept in a library's `examples/` for models to learn from."""

import math
import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from caprig.cap.library.folder import EXAMPLES
from caprig.cap.library.records import code_of
from caprig.cap.library.saved import unverified
from caprig.cap.models.interface import Seen, Solved
from caprig.cap.program.library import Library
from caprig.cap.reading import read_json
from caprig.cap.rehearsal.episode import start_world
from caprig.cap.rehearsal.run_folder import CERTIFIED
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import vec3
from caprig.robot.io.documents import Record, Version
from caprig.robot.io.files import slug, write_atomically
from caprig.robot.model.fingerprint import digest
from caprig.robot.objects.parts import COLORS, plain_words

_MOST_CHARACTERS, _LEAST_SIMILARITY = 4000, 0.2
_EMPTY_WORDS = {"the", "a", "an", "and", "then", "it", "of", "to", "please"}


class _Kept(Record):
    version: Version = 1
    instruction: str
    source: str
    objects: tuple[Seen, ...]
    skills: dict[str, str]
    """The hash of each skill that it uses."""


def keep_example(instruction: str | None, source: str, setup: Setup) -> Path | None:
    """Only in a library that exists, and only a short program that stands on its own and on verified skills.

    A later program for the same instruction and objects takes the earlier one's place.
    """
    library, folder = setup.library, Path(setup.library.folder or "")
    if not library.folder or not os.path.isdir(folder) or folder.parent.name == CERTIFIED:  # noqa: PTH112
        return None
    if (
        setup.scene.variables
        or setup.constants
        or len(source) > _MOST_CHARACTERS
        or unverified(library, source)
    ):
        return None
    world, goal = start_world(setup, 0)
    if goal is None:
        return None
    if not instruction:
        is_scenes = setup.goal == setup.scene.goal
        instruction = (is_scenes and setup.scene.instruction) or goal.as_instruction
    objects = tuple(
        Seen(
            body.name,
            body.kind,
            body.color,
            vec3([round(extent, 3) for extent in body.solid.size]),
            vec3(body.solid.position.round(3)),
            body.solid.is_container,
            slots=tuple(slot.name for slot in body.slots),
        )
        for body in world.layout.objects
    )
    skills = {name: code_of(name, library) for name in library.bundle(source).skills}
    instruction = instruction.encode(errors="replace").decode()
    kept, words = (
        _Kept(instruction=instruction, source=source, objects=objects, skills=skills),
        plain_words(instruction),
    )
    path = (
        folder
        / EXAMPLES
        / f"{slug(words) or 'example'}-{digest([words, [one.name for one in objects]])[:8]}.json"
    )
    write_atomically(path, kept.model_dump_json(indent=1) + "\n")
    return path


def similar_examples(instruction: str, library: Library, count: int = 3) -> tuple[Solved, ...]:
    """The closest last. One whose skills have changed since is left out, as is a damaged file."""
    kept = _read_all(library)
    bags = [_words(one.instruction) for one in kept]
    frequency, wanted = Counter(word for bag in bags for word in bag), _words(instruction)

    def length(bag: set[str]) -> float:
        return math.hypot(*(math.log(1 + (1 + len(bags)) / (1 + frequency[word])) for word in sorted(bag)))

    scored = [
        (length(bag & wanted) ** 2 / (length(bag) * length(wanted) or 1), one)
        for bag, one in zip(bags, kept, strict=True)
    ]
    found: list[Solved] = []
    for score, one in sorted(scored, key=lambda pair: -pair[0]):
        if score < _LEAST_SIMILARITY or len(found) == count:
            break
        is_current = all(
            name in library.homes and code_of(name, library) == code for name, code in one.skills.items()
        )
        if is_current and not library.bundle(one.source).problems and not unverified(library, one.source):
            found.append(Solved(one.instruction, one.source, one.objects))
    return tuple(found[::-1])


def example_files(library: Library) -> list[Path]:
    return sorted(Path(library.folder, EXAMPLES).glob("[!.]*.json")) if library.folder else []


def _read_all(library: Library) -> list[_Kept]:
    found = []
    for path in example_files(library):
        with suppress(InputError):
            found.append(read_json(path, _Kept, "example"))
    return found


def _words(instruction: str) -> set[str]:
    """Any colour is as good as another."""
    words = re.findall(r"[^\W_]+", plain_words(instruction))
    return {
        "colour" if word in COLORS else word.removesuffix("s") for word in words if word not in _EMPTY_WORDS
    }
