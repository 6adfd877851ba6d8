"""The arguments of the commands and nodes that need ROS 2."""

from argparse import ArgumentParser
from pathlib import Path

from caprig.cap.cli.arguments import add_option
from caprig.cap.workflows.numbers import length, whole


def cell(parser: ArgumentParser, required: bool = True) -> None:
    parser.set_defaults(package=__package__)
    parser.add_argument("--cell", required=required, metavar="FILE", help="a cell file with drivers")


def deploy(parser: ArgumentParser) -> None:
    parser.set_defaults(package=__package__)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="what `caprig certify` left in --out")
    add("--out", type=Path, metavar="DIR", help="for the recording (default: under DIR/deployments)")
    add("--trials", type=whole(1, 1000), metavar="N", help="run it N times, and report the real rate")
    add = parser.add_argument_group("if given, these must be what was certified").add_argument
    add("--cell", metavar="FILE")
    add("--arm", metavar="NAME|FILE")
    add("--scene", metavar="NAME|FILE")
    add("--goal", metavar="EXPR")
    add("--skills", type=Path, metavar="DIR")
    add("--thresholds", type=Path, metavar="FILE")


def jog(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("move", choices=("home", "open", "close", "hover"))
    add("object", nargs="*", metavar="OBJECT", help="what to hover 5 cm above, such as red block")
    cell(parser)
    add("--scene", metavar="NAME|FILE", help="a scene whose parts perception may be told of")
    add_option(parser, "thresholds")


def calibrate(parser: ArgumentParser) -> None:
    cell(parser, required=False)
    add = parser.add_argument
    add("--board", type=Path, metavar="FILE.pdf", help="write the board to print, and do nothing else")
    add(
        "--dynamics",
        nargs="?",
        const=True,
        type=Path,
        metavar="LOG.csv",
        help="identify friction and load in place of the camera, from a gated motion or a log",
    )
    add("--camera", metavar="NAME", help="which of several cameras to calibrate")
    add("--square", type=length, metavar="METRES", help="a square's side as printed (default: 0.03)")
    add("--by-hand", action="store_true", help="you move the arm from view to view; needs no gate")
    add("--out", type=Path, metavar="FILE", help="the cell file to write (default: --cell, with a backup)")


def gate(parser: ArgumentParser) -> None:
    cell(parser)
    add = parser.add_argument
    add("--speed", choices=("reduced", "full"), default="reduced", help="default: reduced, at most 0.25 m/s")
    add("--log", type=Path, metavar="FILE", help="default: gate.jsonl in caprig's state folder")


def sim_cell(parser: ArgumentParser) -> None:
    cell(parser)
    add = parser.add_argument
    add("--scene", default="default", metavar="NAME|FILE")
    add("--seed", type=whole(0, 2**63), default=0, metavar="K")
    add_option(parser, "engine")
    add("--image-scale", type=whole(1, 4), default=1, metavar="N", help="times the cell's image size")
    add(
        "--board",
        choices=("true", "false"),
        default="false",
        help="a calibration board in place of the scene",
    )
