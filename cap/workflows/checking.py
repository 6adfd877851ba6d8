"""The static check alone."""

from collections.abc import Sequence
from pathlib import Path

from caprig.cap.library.folder import stem_in
from caprig.cap.library.saved import unverified
from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.checks.static import check_file
from caprig.cap.program.library import Library
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import foreign_setup, library_from, scene_from, setup_for
from caprig.cap.workflows.terminal import Terminal


def check(terminal: Terminal, options: WorkflowOptions, source: str) -> list[Diagnostic]:
    library = library_from(options)
    if stem := stem_in(library, options.policy):
        diagnostics = check_file(stem, library)
    else:
        setup = (
            foreign_setup(options, options.env) if options.env else setup_for(scene_from(options), options)
        )
        diagnostics = vet_for(source, setup)
    show_diagnostics(terminal, options.policy, diagnostics)
    if not diagnostics:
        terminal.field(str(options.policy), "no problems found", "green")
        warn_of_unverified(terminal, source, library)
    return diagnostics


def show_diagnostics(terminal: Terminal, path: Path, diagnostics: Sequence[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        terminal.field(f"{path}:{diagnostic.line}", diagnostic.message)


def warn_of_unverified(terminal: Terminal, source: str, library: Library) -> list[str]:
    """Returns their names."""
    skills = unverified(library, source)
    for skill in skills:
        advice = f"`caprig skills verify {skill.name}` tries it on other scenes and options."
        terminal.field("Unverified skill", f"{skill.name} ({skill.path}). {skill.note} {advice}", "yellow")
    return [skill.name for skill in skills]
