"""`caprig repair`."""

from argparse import Namespace

from caprig.cap.cli import solve
from caprig.cap.program.source import read_program


def run(arguments: Namespace) -> int:
    return solve.run(arguments, read_program(arguments.policy))
