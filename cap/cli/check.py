"""`caprig check`."""

from argparse import Namespace

from caprig.cap.cli.arguments import options_of
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.workflows.checking import check
from caprig.cap.workflows.terminal import Terminal


def run(arguments: Namespace) -> int:
    diagnostics = check(Terminal(arguments.json), options_of(arguments), read_program(arguments.policy))
    if arguments.json:
        print(to_json({"diagnostics": diagnostics}), end="")
    return 1 if diagnostics else 0
