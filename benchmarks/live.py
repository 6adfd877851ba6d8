"""The stop latency of the gate node, and transfers from MuJoCo to the PyBullet cell, through real rclpy.

.venv-ros/bin/python benchmarks/live.py stop
.venv-ros/bin/python benchmarks/live.py transfers
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from live_rig import EXECUTOR, Launched, cell_file, certify
from plain_client import PlainClient

from caprig.robot.model.cell import load_cell
from caprig.robot.ros import names
from caprig.robot.ros.gate.move import LEAD

CELL = cell_file("fr3")


def stops(folder: Path, count: int) -> None:
    """From the call of the stop service to the braking goal's arrival in the controller's process."""
    cell, rng, latencies, rests = load_cell(CELL), np.random.default_rng(0), [], []
    with Launched(folder, cell=CELL, engine="pybullet") as launched:
        client = PlainClient(launched, cell)
        for _ in range(count):
            assert launched.call(names.ARM).success
            target = np.array(launched.truth()["positions"])
            target[0] -= np.copysign(0.6, target[0])
            sent = client.send(target, 1.6)
            launched.pause(rng.uniform(0.5, 0.9))
            asked = time.time()
            launched.call(names.STOP)
            assert "a stop was requested" in client.result(sent).error_string
            truth = launched.truth()
            braking = next(at for at, seconds in truth["latest_goals"] if at > asked and seconds < LEAD)
            latencies.append(1000 * (braking - asked))
            rests.append(launched.entries("at rest")[-1]["time"] - asked)
            assert launched.call(names.RESET).success
    median, p99 = np.percentile(latencies, [50, 99])
    print(f"{count} stops reached the controller in {median:.1f} ms (median); p99 {p99:.1f} ms")
    print(f"rest was confirmed after {np.median(rests):.2f} s (median); at most {max(rests):.2f} s")


def transfers(folder: Path, count: int) -> None:
    program, successes, held = certify(folder, CELL), 0, 0.0
    for seed in range(count):
        (own := folder / str(seed)).mkdir()
        with Launched(
            own, cell=CELL, engine="pybullet", seed=seed, program=program, out=own / "out"
        ) as launched:
            launched.start(EXECUTOR)
            launched.give_go()
            code, truth = launched.exit_code(EXECUTOR), launched.truth()
            successes, held = successes + (code == 0 and truth["success"]), max(held, truth["most_held"])
            print(f"seed {seed}: exit code {code}, goal met: {truth['success']}", flush=True)
            if code:
                print(launched.output(EXECUTOR))
    print(f"{successes} of {count} transfers succeeded; the controller held at most {held:.2f} s of motion")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("stop", "transfers"))
    parser.add_argument("--count", type=int)
    arguments = parser.parse_args()
    measure, count = (stops, 200) if arguments.what == "stop" else (transfers, 20)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), arguments.count or count)
