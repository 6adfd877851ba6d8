"""The static check, given what a scene can hold."""

from dataclasses import dataclass

from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.checks.static import check_program, find_misspellings
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.conditions.naming import matching
from caprig.sim.scene.scene import Scene


@dataclass(frozen=True)
class _Known:
    name: str
    kind: str
    color: str


def vet_for(source: str, setup: Setup) -> list[Diagnostic]:
    types = setup.scene.constant_types | {name: type(value) for name, value in setup.constants.items()}
    return check_program(source, _nameable(setup), types, setup.library)


def misspelt_in(source: str, setup: Setup) -> dict[str, str]:
    known = _nameable(setup)
    return {} if known is None else find_misspellings(source, known)


def is_nameable(words: str, color: str | None, setup: Setup) -> bool:
    """Whether the check lets a program `find` that."""
    known = _nameable(setup)
    return known is None or bool(matching(known, words, color))


def _nameable(setup: Setup) -> list[_Known] | None:
    """Names go unchecked where perception chooses them, without the catalogue, or a detector takes any."""
    return known_in(setup.scene) if setup.use_catalogue and not setup.cell.detector else None


def known_in(scene: Scene) -> list[_Known]:
    return [
        _Known(name, entry.part().kind, color)
        for variant in scene.variants()
        for entry in variant.objects
        for name in entry.names(int(entry.count.max))
        for color in entry.colors
    ] + [
        _Known(name, name, color)
        for variant in scene.variants()
        for entry in variant.objects
        for name in entry.part_names
        for color in entry.colors
    ]
