"""`caprig prompt`."""

from argparse import Namespace

from caprig.cap.cli.arguments import options_of
from caprig.cap.models.prompt import prompt_text
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input, vet_goal
from caprig.cap.repair.loop import PRACTICE_SEEDS
from caprig.cap.repair.tasks import describe_task
from caprig.cap.workflows.setups import instruction_from, setup_from
from caprig.cap.workflows.terminal import printable


def run(arguments: Namespace) -> int:
    options = options_of(arguments)
    setup = setup_from(options, options.instruction)
    instruction = instruction_from(options, setup)
    with goal_errors_as_input():
        vet_goal(setup, PRACTICE_SEEDS[0])
    text = prompt_text(describe_task(instruction, setup, PRACTICE_SEEDS[0]))
    print(to_json({"prompt": text}) if arguments.json else printable(text), end="")
    return 0
