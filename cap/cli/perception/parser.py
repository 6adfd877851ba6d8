"""The arguments of `caprig perceive`."""

from argparse import ArgumentParser
from pathlib import Path


def arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(package=__package__)
    add = parser.add_argument
    add("color", type=Path, nargs="?", metavar="COLOR", help="the colour image")
    add("depth", type=Path, nargs="?", metavar="DEPTH", help="the aligned depth image")
    add("--camera", type=Path, metavar="FILE", help="intrinsics from ROS, RealSense, Open3D, BOP or OpenCV")
    add("--depth-unit", type=float, metavar="METRES", help="default: 0.001 for integers, 1 for floats")
    add("--labels", type=Path, metavar="FILE.png", help="write one integer per object")
    add("--find", action="append", metavar="PHRASE", help="say which object this describes (repeatable)")
    add("--cell", metavar="NAME|FILE", help="the cell that they show; without images, look at it live")
    add("--scene", metavar="NAME|FILE", help="with --cell: a scene whose parts perception may be told of")
    add("--save-scene", type=Path, metavar="FILE.yaml", help="with --cell: write the table as a scene file")
