"""`caprig check`."""

from argparse import Namespace

from caprig.cap.cli.results import show_diagnostics
from caprig.cap.cli.terminal import Terminal
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.rehearsal.vetting import vet_program
from caprig.cap.suite.catalogue import find_scene


def run(arguments: Namespace) -> int:
    terminal, source = Terminal(arguments.json), read_program(arguments.policy)
    diagnostics = vet_program(source, find_scene(arguments.scene))
    show_diagnostics(terminal, arguments.policy, diagnostics)
    if not diagnostics:
        terminal.field(str(arguments.policy), "no problems found", "green")
    if arguments.json:
        print(to_json({"diagnostics": diagnostics}), end="")
    return 1 if diagnostics else 0
