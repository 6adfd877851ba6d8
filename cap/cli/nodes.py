"""The three programs that the launch files start. What follows `--ros-args` is for rclpy."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable

from caprig.cap.cli.live import parser as live_parser
from caprig.cap.cli.main import execute


def gate() -> int:
    return _node("gate", "gate", "The safety gate: the one client of the controllers.", live_parser.gate)


def executor() -> int:
    return _node("executor", "deploy", "`caprig deploy` as a node.", live_parser.deploy)


def sim_cell() -> int:
    return _node(
        "sim-cell", "sim_cell", "A simulated cell that poses as a real one's drivers.", live_parser.sim_cell
    )


def _node(name: str, command: str, summary: str, add_options: Callable[[ArgumentParser], None]) -> int:
    words = sys.argv[1:]
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    parser = ArgumentParser(prog=f"caprig-{name}", description=summary, allow_abbrev=False)
    add_options(parser)
    parser.set_defaults(command=command, json=False, ros_arguments=words[split:])
    # A launch file gives an option that was not set as `--option=`.
    return execute(
        parser.parse_args([word for word in words[:split] if not (word[:2] == "--" and word[-1] == "=")])
    )
