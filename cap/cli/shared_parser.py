"""The options that several commands take, each declared once."""

from argparse import ArgumentParser, _ArgumentGroup
from pathlib import Path

from caprig.cap.cli.numbers import whole
from caprig.sim.engines.names import ENGINES
from caprig.sim.seeds import LAST_FIRST_SEED

Section = ArgumentParser | _ArgumentGroup


def arm(section: Section) -> None:
    section.add_argument(
        "--arm", metavar="NAME|FILE", help="panda (the default), fr3, xarm6, ur5e, or an arm profile"
    )


def base_url(section: Section) -> None:
    section.add_argument("--base-url", metavar="URL", help="a server that speaks Claude's Messages API")


def engine(section: Section) -> None:
    section.add_argument("--engine", choices=ENGINES, default="mujoco", help="the physics (default: mujoco)")


def first_seed(section: Section) -> None:
    section.add_argument(
        "--first-seed", type=whole(0, LAST_FIRST_SEED), default=0, metavar="K", help="default: 0"
    )


def jobs(section: Section, most: int = 8) -> None:
    section.add_argument(
        "--jobs", type=whole(1, 256), metavar="N", help=f"processes (default: one per core, up to {most})"
    )


def thresholds(section: Section) -> None:
    section.add_argument(
        "--thresholds",
        type=Path,
        metavar="FILE",
        help="for the monitors (default: those of the built-in cell)",
    )
