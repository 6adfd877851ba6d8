"""`caprig suite` as users run it: two jobs against one, memory by the number of episodes, and 30 objects.

Memory is read from /proc, so this needs Linux. Run it on an otherwise idle machine.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from common import EXAMPLES, header, row

CROWD = """\
goal: is_at("white can", inside("gray bowl"))
objects:
  - {name: cube, shape: box, size: 0.03, count: 28, color: [blue, red, green, orange, yellow, pink, cyan]}
  - {name: white can, shape: cylinder, size: [0.04, 0.04, 0.05]}
  - {name: gray bowl, shape: bowl, size: [0.12, 0.12, 0.04]}
"""


def suite(task, seeds, jobs, first_seed):
    """Its seconds from start to exit, its report, and the peak megabytes of the parent and of any worker."""
    out, peaks, start = task.parent / "out", {}, time.perf_counter()
    options = ["--seeds", seeds, "--first-seed", first_seed, "--jobs", jobs, "--min-success", 0, "--out", out]
    command = [Path(sys.executable).with_name("caprig"), "suite", task, *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            with suppress(OSError, IndexError):
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                for pid in (process.pid, *children):
                    peaks[pid] = (
                        int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
                    )
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"caprig suite ended with code {process.returncode}")
    return seconds, json.loads((out / "suite.json").read_text()), peaks.pop(process.pid), max(peaks.values())


def throughput(task, arguments):
    header("Jobs", "Episodes", "Seconds, with start-up", "Episodes a second", "Against one job")
    runs = {jobs: suite(task, arguments.episodes, jobs, arguments.first_seed) for jobs in (1, 2)}
    for jobs, (seconds, *_) in runs.items():
        rate, gain = arguments.episodes / seconds, runs[1][0] / seconds
        row(jobs, arguments.episodes, f"{seconds:.1f}", f"{rate:.2f}", f"{gain:.2f}")
    print(f"\nThe two reports are {'identical' if runs[1][1] == runs[2][1] else 'DIFFERENT'}.")


def memory(task, arguments):
    header("Episodes", "Parent's peak (MB)", "Largest worker's peak (MB)")
    for episodes in arguments.memory_episodes:
        _, _, parent, worker = suite(task, episodes, 2, arguments.first_seed)
        row(episodes, f"{parent:.0f}", f"{worker:.0f}")


def crowd(task, arguments):
    (scene := task.with_name("crowd.yaml")).write_text(CROWD)
    scene.with_suffix(".py").write_text('put("white can", inside("gray bowl"))\n')
    count = arguments.crowded_episodes
    seconds, report, _, worker = suite(scene, count, 1, arguments.first_seed)
    header("Objects", "Passed", "Lucky", "Seconds an episode", "Worker's peak (MB)")
    passed, lucky = report["rate"]["successes"], len(report["tasks"][0]["lucky"])
    row(30, f"{passed} of {count}", lucky, f"{seconds / count:.1f}", f"{worker:.0f}")


def main():
    parts = {part.__name__: part for part in (throughput, memory, crowd)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--episodes", type=int, default=300)
    parser.add_argument("--memory-episodes", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--crowded-episodes", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(EXAMPLES / "policies/block_on_block.py", folder)
        task = Path(shutil.copy(EXAMPLES / "scenes/block_on_block.yaml", folder))
        for name in [arguments.only] if arguments.only else parts:
            parts[name](task, arguments)
            print()


if __name__ == "__main__":
    main()
