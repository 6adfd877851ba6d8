"""`caprig check`."""

from argparse import Namespace

from caprig.cap.cli.options import library_from, setup_for
from caprig.cap.cli.results import show_diagnostics
from caprig.cap.cli.skills_notes import warn_of_unverified
from caprig.cap.cli.terminal import Terminal
from caprig.cap.library.folder import stem_in
from caprig.cap.program.check import check_file
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.suite.catalogue import find_scene


def run(arguments: Namespace) -> int:
    terminal, source, library = (
        Terminal(arguments.json),
        read_program(arguments.policy),
        library_from(arguments),
    )
    if stem := stem_in(library, arguments.policy):
        diagnostics = check_file(stem, library)
    else:
        diagnostics = vet_for(source, setup_for(find_scene(arguments.scene), arguments))
    show_diagnostics(terminal, arguments.policy, diagnostics)
    if not diagnostics:
        terminal.field(str(arguments.policy), "no problems found", "green")
        warn_of_unverified(terminal, source, library)
    if arguments.json:
        print(to_json({"diagnostics": diagnostics}), end="")
    return 1 if diagnostics else 0
