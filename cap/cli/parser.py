"""Every command's arguments."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from caprig.cap.cli import replay_parser
from caprig.cap.cli.arguments import add_option
from caprig.cap.cli.live import parser as live_parser
from caprig.cap.cli.perception import parser as perceive_parser
from caprig.cap.workflows.numbers import chance, whole
from caprig.cap.workflows.options import taken_by
from caprig.sim.seeds import CERTIFICATION_SEEDS, LAST_FIRST_SEED

_EXIT_CODES = (
    "Exit codes: 0 done; 1 the program was refused or fell short; 2 bad input or set-up; "
    "3 an outside service failed."
)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="caprig",
        description="Robot programs written by a language model, then checked, rehearsed and repaired.",
        epilog=_EXIT_CODES,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"caprig {version('caprig')}")
    parser.set_defaults(package=__package__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *groups: Callable[[ArgumentParser], None]) -> ArgumentParser:
        own = commands.add_parser(
            name, help=summary, description=summary, epilog=_EXIT_CODES, allow_abbrev=False
        )
        for add_group in groups:
            add_group(own)
        own.add_argument(
            "--json", action="store_true", help="one JSON document on stdout, progress on stderr"
        )
        return own

    def workflow(name: str, summary: str, own: Callable[[ArgumentParser], None]) -> ArgumentParser:
        parser = command(name, summary, own)
        for key, option in taken_by(name).items():
            add_option(parser, key, option)
        return parser

    workflow("solve", "Write, check, rehearse and repair a program.", _instruction)
    workflow("check", "Check a program without running it.", _policy)
    workflow("run", "Rehearse a program on random layouts.", _policy).add_argument(
        "--replay",
        type=whole(CERTIFICATION_SEEDS[0], CERTIFICATION_SEEDS[-1]),
        action=_OneSeed,
        metavar="SEED",
        help="play one episode of an attempt at a certificate again",
    )
    workflow("prompt", "Print what a model would be sent.", _instruction)
    workflow("repair", "Find why a program fails, and mend it.", _policy)
    workflow("certify", "Earn a program the certificate that deploying needs.", _policy)
    workflow("stress", "Search for a layout on which a program fails, and shrink it.", _stress)
    workflow("suite", "Run tasks on many seeds, and compare with a baseline.", _suite)
    workflow("skills", "List, show, add, verify and remove your own skills.", _skills)
    command("replay", "Reproduce an episode of a run.", replay_parser.arguments)
    command("mcp", "Serve an agent over MCP on stdio, within the present folder.")
    command("deploy", "Run a certified program on a live cell.", live_parser.deploy)
    command("doctor", "Name what is wrong with a live cell.", live_parser.cell)
    command(
        "calibrate", "Find the pose of a live cell's camera, or its arm's dynamics.", live_parser.calibrate
    )
    command("jog", "Make one small gated move in a live cell.", live_parser.jog)
    command(
        "perceive",
        "Find the objects in a recorded RGB-D frame, or in a live cell.",
        perceive_parser.arguments,
    )
    thresholds = command("thresholds", "Calibrate the monitors' thresholds on recorded runs.")
    thresholds.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="a folder that --out wrote")
    thresholds.add_argument("--out", type=Path, required=True, metavar="FILE", help="the file to write")
    thresholds.add_argument(
        "--false-alarm-rate", type=chance, default=0.01, metavar="RATE", help="per episode (default: 0.01)"
    )
    return parser


def _stress(parser: ArgumentParser) -> None:
    _policy(parser)
    add = parser.add_argument
    add("--budget", type=whole(1, 100_000), default=100, metavar="N", help="episodes at most (default: 100)")
    add("--mishaps", action="store_true", help="count a drop, a collision or a moved bystander as a failure")


def _suite(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "path", type=Path, nargs="?", metavar="PATH", help="a folder of tasks, or one (default: the built-in)"
    )
    add("--task", action="append", metavar="NAME", help="only this task, or a pattern's; may be repeated")
    add("--list", action="store_true", help="list the tasks and run none")
    add(
        "--baseline", type=Path, metavar="FILE", help="an earlier suite.json: fail only on a significant drop"
    )


def _skills(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "action",
        nargs="?",
        default="list",
        choices=("list", "show", "add", "verify", "remove"),
        help="list (the default); show NAME; add FILE [NAME...]; verify [NAME...]; remove NAME...",
    )
    add("names", nargs="*", metavar="NAME", help="for add, the file comes first")
    add("--replay", type=whole(0, LAST_FIRST_SEED), metavar="SEED", help="play one trial, and record nothing")


def _instruction(parser: ArgumentParser) -> None:
    parser.add_argument("instruction", nargs="?", metavar="INSTRUCTION", help="default: the scene's")


def _policy(parser: ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, metavar="POLICY", help="a program file")


class _OneSeed(Action):
    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: object, *_: object, **__: object
    ) -> None:
        namespace.first_seed, namespace.seeds = values, 1
