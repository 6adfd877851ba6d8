"""`caprig run`."""

from argparse import Namespace

from caprig.cap.cli.arguments import options_of
from caprig.cap.program.source import read_program
from caprig.cap.workflows.rehearsal import rehearse
from caprig.cap.workflows.setups import setup_from
from caprig.cap.workflows.terminal import Terminal


def run(arguments: Namespace) -> int:
    options, source = options_of(arguments), read_program(arguments.policy)
    rehearsal = rehearse(Terminal(arguments.json), options, source, setup_from(options))
    if arguments.json:
        print(rehearsal.document(), end="")
    return 0 if rehearsal.passed else 1
