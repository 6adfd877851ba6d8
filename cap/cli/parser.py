"""Every command's arguments."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from caprig.cap.cli import (
    live_parser,
    perceive_parser,
    replay_parser,
    shared_parser,
    skills_parser,
    suite_parser,
)
from caprig.cap.cli.numbers import chance, level, share, whole
from caprig.sim.faults.names import FAULTS
from caprig.sim.seeds import CERTIFICATION_SEEDS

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

    loop = _setup, _rehearsal, _model, _then_certify
    command("solve", "Write, check, rehearse and repair a program.", _instruction, *loop)
    command("check", "Check a program without running it.", _policy, _scene, _cell)
    run = command("run", "Rehearse a program on random layouts.", _policy, _setup, _rehearsal)
    suite_parser.cluster(run)
    run.add_argument(
        "--monitors",
        choices=("on", "record", "off"),
        default="on",
        help="record notes their signals and never stops the arm; off also turns off retries (default: on)",
    )
    run.add_argument(
        "--replay",
        type=whole(CERTIFICATION_SEEDS[0], CERTIFICATION_SEEDS[-1]),
        action=_OneSeed,
        metavar="SEED",
        help="play one episode of an attempt at a certificate again",
    )
    command("prompt", "Print what a model would be sent.", _instruction, _setup)
    repair = command("repair", "Find why a program fails, and mend it.", _policy, *loop)
    repair.add_argument("--instruction", help="what the program is for (default: the scene's)")
    certify = command(
        "certify",
        "Earn a program the certificate that deploying needs.",
        _policy,
        _setup,
        _batch,
        _confidence,
    )
    certify.add_argument(
        "--seeds",
        type=whole(1, 1_000_000),
        metavar="N",
        help="how many layouts (default: enough to survive 4 failures)",
    )
    command(
        "stress", "Search for a layout on which a program fails, and shrink it.", _policy, _setup, _stress
    )
    groups = (
        suite_parser.tasks,
        _cell,
        _rehearsal,
        suite_parser.cluster,
        suite_parser.model,
        skills_parser.library,
    )
    command("suite", "Run tasks on many seeds, and compare with a baseline.", *groups).set_defaults(
        min_success=None
    )
    command("replay", "Reproduce an episode of a run.", replay_parser.arguments)
    command("skills", "List, show, add, verify and remove your own skills.", skills_parser.arguments)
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
    add = parser.add_argument
    add("--budget", type=whole(1, 100_000), default=100, metavar="N", help="episodes at most (default: 100)")
    add(
        "--seeds",
        type=whole(1, 50_000),
        default=1500,
        metavar="N",
        help="layouts to choose from (default: 1500)",
    )
    shared_parser.first_seed(parser)
    add("--mishaps", action="store_true", help="count a drop, a collision or a moved bystander as a failure")
    shared_parser.engine(parser)
    shared_parser.thresholds(parser)
    shared_parser.jobs(parser, most=4)
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to save the failure as a task, such as your suite's folder",
    )


def _instruction(parser: ArgumentParser) -> None:
    parser.add_argument("instruction", nargs="?", metavar="INSTRUCTION", help="default: the scene's")


def _policy(parser: ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, metavar="POLICY", help="a program file")


def _scene(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--scene", default="default", metavar="NAME|FILE", help="default: 4 blocks and 4 bowls"
    )
    skills_parser.library(parser)


def _setup(parser: ArgumentParser) -> None:
    _scene(parser)
    add = parser.add_argument
    add("--goal", metavar="EXPR", help="what must hold at the end (default: the scene's)")
    _cell(parser)


def _cell(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--cell", metavar="NAME|FILE", help="the arm, camera and limits; wrist has a wrist camera only")
    shared_parser.arm(parser)
    add("--no-catalogue", action="store_true", help="tell perception nothing about the scene's parts")


def _rehearsal(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--seeds", type=whole(1, 1_000_000), default=20, metavar="N", help="how many layouts (default: 20)")
    shared_parser.engine(parser)
    shared_parser.first_seed(parser)
    add(
        "--fault",
        choices=FAULTS,
        metavar="NAME",
        help=f"strike each episode with one of: {', '.join(FAULTS)}",
    )
    _batch(parser)


def _batch(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--min-success", type=share, default=0.9, metavar="RATE", help="the least that passes (default: 0.9)")
    shared_parser.jobs(parser)
    shared_parser.thresholds(parser)
    add("--out", type=Path, metavar="DIR", help="where to leave the results and the evidence")


def _model(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", help="a Claude model, local, or a GGUF file (default: Claude if a key is set, else local)")
    shared_parser.base_url(parser)
    add("--stronger-model", metavar="MODEL", help="one to turn to when the first has had its rounds")
    add(
        "--rounds",
        type=whole(0, 50),
        default=4,
        metavar="N",
        help="most programs to ask each for (default: 4)",
    )


def _then_certify(parser: ArgumentParser) -> None:
    parser.add_argument("--certify", action="store_true", help="then certify the program that passed")
    _confidence(parser)


def _confidence(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--confidence",
        type=level,
        default=0.95,
        metavar="LEVEL",
        help="that a certified program reaches --min-success (default: 0.95)",
    )


class _OneSeed(Action):
    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: object, *_: object, **__: object
    ) -> None:
        namespace.first_seed, namespace.seeds = values, 1
