"""The static check alone."""

from caprig.cap.library.folder import stem_in
from caprig.cap.program.check import check_file
from caprig.cap.program.diagnostic import Diagnostic
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import foreign_setup, library_from, scene_from, setup_for
from caprig.cap.workflows.skill_notes import warn_of_unverified
from caprig.cap.workflows.terminal import Terminal
from caprig.cap.workflows.wording import show_diagnostics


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
