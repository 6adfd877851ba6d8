"""The arguments of `caprig skills`, and the option that names a library."""

from argparse import ArgumentParser
from pathlib import Path


def library(parser: ArgumentParser) -> None:
    parser.add_argument("--skills", type=Path, metavar="DIR", help="your skills (default: my_skills)")


def arguments(parser: ArgumentParser) -> None:
    library(parser)
