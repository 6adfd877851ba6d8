"""The gate node and the effort monitor. The last two need real rclpy and two idle cores.

.venv/bin/python benchmarks/live.py stopped       # seeded stops of every cause, on a virtual clock
.venv/bin/python benchmarks/live.py efforts       # on the real Panda's log in ../shared
.venv-ros/bin/python benchmarks/live.py stop      # from a request to the controller
.venv-ros/bin/python benchmarks/live.py transfers # from MuJoCo to the PyBullet cell
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import JOBS, YCB, header, row  # isort: skip

import numpy as np
import yaml

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import panda_pushes
import stop_trials
from live_rig import EXECUTOR, POLICY, SCENE, Launched, cell_file, certify
from plain_client import PlainClient

from caprig.robot.model.cell import load_cell
from caprig.robot.ros import names
from caprig.robot.ros.gate.stretches import LEAD

CELL = cell_file("fr3")


def stops(folder: Path, count: int) -> None:
    """From the call of the stop service to the braking goal's arrival in the controller's process."""
    cell, rng, latencies, rests = load_cell(CELL), np.random.default_rng(0), [], []
    with Launched(folder, cell=CELL, engine="pybullet") as launched:
        client = PlainClient(launched, cell)
        for _ in range(count):
            launched.until(lambda: launched.call(names.ARM).success)
            target = np.array(launched.truth()["positions"])
            target[0] -= np.copysign(0.6, target[0])
            sent = client.send(target, 1.6)
            launched.pause(rng.uniform(0.5, 0.9))
            asked = time.time()
            launched.call(names.STOP)
            assert "a stop was requested" in client.result(sent).error_string
            truth = launched.truth()
            braking = next(
                at for at, seconds in truth["latest_goals"] if at > asked and seconds < LEAD - 0.02
            )
            latencies.append(1000 * (braking - asked))
            rests.append(launched.entries("at rest")[-1]["time"] - asked)
            assert launched.call(names.RESET).success
    median, p99 = np.percentile(latencies, [50, 99])
    print(f"{count} stops reached the controller in {median:.1f} ms (median); p99 {p99:.1f} ms")
    print(f"rest was confirmed after {np.median(rests):.2f} s (median); at most {max(rests):.2f} s")


def scanned_task(folder: Path) -> tuple[Path, Path]:
    """A program and its scene: a YCB can goes into a YCB bowl, beside a lemon."""
    masses = {"tomato_soup_can": 0.349, "lemon": 0.029, "bowl": 0.147}
    objects = [
        {"name": scan.replace("_", " "), "file": str(YCB / scan / "textured.obj"), "mass": mass}
        for scan, mass in masses.items()
    ]
    goal = 'is_at("tomato soup can", inside("bowl"))'
    (scene := folder / "scans.yaml").write_text(yaml.safe_dump({"objects": objects, "goal": goal}))
    (policy := folder / "scans.py").write_text('put("tomato soup can", inside("bowl"))\n')
    return policy, scene


def transfers(folder: Path, count: int, first: int) -> None:
    """Half with blocks and half with scans. The certificates claim little, to save time."""
    for name, (policy, scene) in {"blocks": (POLICY, SCENE), "scans": scanned_task(folder)}.items():
        (folder / name).mkdir()
        program = certify(
            folder / name, CELL, "--min-success", "0.3", "--seeds", "4", policy=policy, scene=scene
        )
        successes, held = 0, 0.0
        for seed in range(first, first + count // 2):
            (own := folder / name / str(seed)).mkdir()
            options = {"scene": scene, "seed": seed, "program": program, "out": own / "out"}
            with Launched(own, cell=CELL, engine="pybullet", **options) as launched:
                launched.start(EXECUTOR)
                launched.give_go()
                code, truth = launched.exit_code(EXECUTOR), launched.truth()
                successes, held = successes + (code == 0 and truth["success"]), max(held, truth["most_held"])
                print(f"{name}, seed {seed}: exit code {code}, goal met: {truth['success']}", flush=True)
                if code:
                    print(launched.output(EXECUTOR))
        print(f"{name}: {successes} of {count // 2} succeeded; at most {held:.2f} s of motion was queued")


def stopped(count: int, first: int) -> None:
    cases = [(cell, cause) for cell in stop_trials.CELLS for cause in stop_trials.causes_of(cell)]
    jobs = [(*cases[k % len(cases)], first + k) for k in range(count)]
    with ProcessPoolExecutor(JOBS) as pool:
        results = list(pool.map(stop_trials.trial, *zip(*jobs, strict=True), chunksize=8))
    header(
        "Cause",
        "Stops",
        "Confirmed",
        "Motion after, mrad",
        "Push after, N",
        "Fingers after, mm",
        "Command, share of the limit",
        "Over it",
    )
    for cause in dict.fromkeys(cause for _, cause in cases):
        own = [result for job, result in zip(jobs, results, strict=True) if job[1] == cause]
        worst = np.max(
            [(1000 * t.motion, t.push, 1000 * t.finger_motion, t.hardest_command) for t in own], axis=0
        )
        over = sum(t.hardest_command > 1 for t in own)
        row(cause, len(own), sum(t.is_confirmed for t in own), *(f"{value:.2f}" for value in worst), over)
    print(f"\n{sum(t.outcome == 'succeeded' for t in results)} of {count} were reported as a success")


def efforts(count: int) -> None:
    cell, unseen = panda_pushes.fitted()
    for label, own in (("uncalibrated", cell.model_copy(update={"dynamics": None})), ("calibrated", cell)):
        print(f"{label}: {len(panda_pushes.alarms(own, unseen))} of {len(unseen)} readings raise an alarm")
    delays = panda_pushes.delays(cell, unseen, count, seed=1)
    found = delays[np.isfinite(delays)]
    print(f"{len(found)} of {count} pushes were detected in time, after {np.median(found):.2f} s (median)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("stopped", "efforts", "stop", "transfers"))
    parser.add_argument("--count", type=int)
    parser.add_argument("--first-seed", type=int, default=12000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        match arguments.what:
            case "stopped":
                stopped(arguments.count or 1008, arguments.first_seed)
            case "efforts":
                efforts(arguments.count or 1000)
            case "stop":
                stops(Path(scratch), arguments.count or 100)
            case _:
                transfers(Path(scratch), arguments.count or 20, arguments.first_seed)
