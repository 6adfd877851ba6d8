"""The arguments of `caprig replay`."""

from argparse import ArgumentParser
from pathlib import Path

from caprig.cap.workflows.numbers import whole


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a folder that --out wrote")
    add(
        "--seed",
        type=whole(0, 2**63 - 1),
        metavar="N",
        help="the episode (default: the first that failed, or the first)",
    )
    add(
        "--attempt",
        type=whole(1, 10**6),
        metavar="N",
        help="play attempts/N.py in place of the run's program",
    )
    add("--video", type=Path, metavar="FILE", help="write an .mp4, .webm or .gif")
    add("--mcap", type=Path, metavar="FILE", help="write an MCAP recording of ROS 2 messages")
    add("--viewer", action="store_true", help="show it in MuJoCo's viewer")
