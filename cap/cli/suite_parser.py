"""The arguments of `caprig suite`."""

from argparse import ArgumentParser
from pathlib import Path

from caprig.cap.cli import shared_parser
from caprig.cap.cli.numbers import whole


def tasks(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "path", type=Path, nargs="?", metavar="PATH", help="a folder of tasks, or one (default: the built-in)"
    )
    add("--task", action="append", metavar="NAME", help="only this task, or a pattern's; may be repeated")
    add("--list", action="store_true", help="list the tasks and run none")
    add(
        "--baseline", type=Path, metavar="FILE", help="an earlier suite.json: fail only on a significant drop"
    )


def model(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("to grade a model in place of the tasks' programs")
    add = group.add_argument
    add("--model", help="a Claude model, local, or a GGUF file")
    shared_parser.base_url(group)
    add("--rounds", type=whole(1, 50), default=4, metavar="N", help="most programs for a seed (default: 4)")


def cluster(parser: ArgumentParser) -> None:
    parser.add_argument("--ray", metavar="ADDRESS", help="play on the Ray cluster at HOST:PORT, or auto")
