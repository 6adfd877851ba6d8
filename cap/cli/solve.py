"""`caprig solve` and `caprig repair`."""

from argparse import Namespace

from caprig.cap.cli.arguments import options_of
from caprig.cap.program.source import read_program
from caprig.cap.workflows.setups import setup_from
from caprig.cap.workflows.solving import solve
from caprig.cap.workflows.terminal import Terminal


def run(arguments: Namespace) -> int:
    options = options_of(arguments)
    given = read_program(options.policy) if options.command == "repair" else None
    passed, document = solve(
        Terminal(arguments.json), options, setup_from(options, options.instruction), given
    )
    if arguments.json:
        print(document, end="")
    return 0 if passed else 1
