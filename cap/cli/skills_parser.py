"""The arguments of `caprig skills`, and the option that names a library."""

from argparse import ArgumentParser
from pathlib import Path

from caprig.cap.cli import shared_parser
from caprig.cap.cli.numbers import whole
from caprig.sim.seeds import LAST_FIRST_SEED


def library(parser: ArgumentParser) -> None:
    parser.add_argument("--skills", type=Path, metavar="DIR", help="your skills (default: my_skills)")


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "action",
        nargs="?",
        default="list",
        choices=("list", "show", "add", "verify", "remove"),
        help="list (the default); show NAME; add FILE [NAME...]; verify [NAME...]; remove NAME...",
    )
    add("names", nargs="*", metavar="NAME", help="for add, the file comes first")
    library(parser)
    group = parser.add_argument_group("for add and verify")
    add = group.add_argument
    add(
        "--scene",
        metavar="NAME|FILE",
        help="what to vary (default: those on record, or 4 blocks and 4 bowls)",
    )
    add("--example", type=Path, metavar="POLICY", help="a program that calls the skill in that scene")
    add("--seeds", type=whole(5, 10_000), default=20, metavar="N", help="how many trials (default: 20)")
    add("--replay", type=whole(0, LAST_FIRST_SEED), metavar="SEED", help="play one trial, and record nothing")
    add("--out", type=Path, metavar="DIR", help="where to leave the replayed or failed trial, as a task")
    add("--cell", metavar="NAME|FILE", help="the arm, camera and limits")
    shared_parser.arm(group)
    shared_parser.engine(group)
    shared_parser.thresholds(group)
    shared_parser.jobs(group)
    parser.set_defaults(no_catalogue=False)
