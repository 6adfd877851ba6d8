"""`caprig repair`."""

from argparse import Namespace

from caprig.cap.cli.options import goal_errors_as_input, instruction_from, setup_from
from caprig.cap.cli.solve import Job
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.vetting import vet_goal
from caprig.cap.repair.loop import PRACTICE_SEEDS


def run(arguments: Namespace) -> int:
    source, setup = read_program(arguments.policy), setup_from(arguments, arguments.instruction)
    if arguments.instruction is not None or setup.scene.instruction:
        return Job(arguments, setup, instruction_from(arguments, setup)).complete(source)
    with goal_errors_as_input():
        goal = vet_goal(setup, PRACTICE_SEEDS[0])
    instruction = (
        f"make it so that {goal.condition}" if goal else "mend the program and keep what it is meant to do"
    )
    return Job(arguments, setup, instruction, needs_goal=False).complete(source)
