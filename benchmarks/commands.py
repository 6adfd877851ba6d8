"""The CPU time of whole commands, alternated with those of another install, such as the last release's.

python benchmarks/commands.py OTHER_CAPRIG [--only NAME ...]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import EXAMPLES, YCB, header, row

RGBD = YCB.with_name("rgbd")
POLICY, SCENE = EXAMPLES / "policies/block_on_block.py", EXAMPLES / "scenes/block_on_block.yaml"
FRAME = [RGBD / "000002-color.png", RGBD / "000002-depth.png", "--camera", RGBD / "camera.yaml"]
COMMANDS = {
    "check": (5, ["check", POLICY]),
    "perceive": (5, ["perceive", *FRAME]),
    "solve": (3, ["solve", "put the red block on the blue block", "--scene", SCENE]),
    "certify": (1, ["certify", POLICY, "--scene", SCENE]),
}
"""Each with the number of rounds that it is timed for."""


def seconds_of(program, arguments):
    """Without a key, so that `solve` takes the embedded model."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    with tempfile.TemporaryDirectory() as folder:
        # Or each `certify` would be a later attempt, which needs more episodes.
        environment["CAPRIG_STATE_DIR"] = folder
        before = sum(os.times()[2:4])
        subprocess.run([program, *arguments], cwd=folder, env=environment, check=True, capture_output=True)
        return sum(os.times()[2:4]) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="its `caprig`. Run each command once on both sides first")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    arguments = parser.parse_args()
    programs = Path(sys.executable).with_name("caprig"), arguments.other.absolute()
    header("Command", "This install (s)", "The other (s)", "Ratio")
    for name in arguments.only:
        rounds, command = COMMANDS[name]
        times = [[seconds_of(program, command) for program in programs] for _ in range(rounds)]
        ours, theirs = map(statistics.median, zip(*times, strict=True))
        row(name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main()
