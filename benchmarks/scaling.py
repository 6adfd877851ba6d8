"""Two jobs against one, memory over many episodes, and time at ten times the objects, steps and skills.

Memory is read from /proc, so this needs Linux. Run it on an otherwise idle machine.
"""

import argparse
import json
import os
import re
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
  - {name: cube, shape: box, size: 0.03, count: CUBES, color: [blue, red, green, orange, yellow, pink, cyan]}
  - {name: white can, shape: cylinder, size: [0.04, 0.04, 0.05]}
  - {name: gray bowl, shape: bowl, size: [0.12, 0.12, 0.04]}
"""
THERE_AND_BACK = """\
put("red block", at((0.45, 0.2)))
put("red block", on("blue block"))
"""
SKILL = '''\
@skill(ensures=lambda a, b: is_at(a, on(b)))
def stack_NUMBER(a: Object, b: Object) -> None:
    """Put one object on another."""
    put(a, on(b))
'''
CAPRIG = Path(sys.executable).with_name("caprig")


def suite(task, seeds, jobs, first_seed):
    """Its seconds from start to exit, its report, and five times a second the peak megabytes so far."""
    out, peaks, course, start = task.parent / "out", {}, [], time.perf_counter()
    options = ["--seeds", seeds, "--first-seed", first_seed, "--jobs", jobs, "--min-success", 0, "--out", out]
    command = [CAPRIG, "suite", task, *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            with suppress(OSError, IndexError):
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                for pid in (process.pid, *children):
                    peaks[pid] = (
                        int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
                    )
            workers = (peak for pid, peak in peaks.items() if pid != process.pid)
            course.append({"parent": peaks.get(process.pid, 0), "worker": max(workers, default=0)})
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"caprig suite ended with code {process.returncode}")
    return seconds, json.loads((out / "suite.json").read_text()), course


def throughput(task, arguments):
    header("Jobs", "Episodes", "Seconds, with start-up", "Episodes a second", "Against one job")
    runs = {jobs: suite(task, arguments.episodes, jobs, arguments.first_seed) for jobs in (1, 2)}
    for jobs, (seconds, *_) in runs.items():
        rate, gain = arguments.episodes / seconds, runs[1][0] / seconds
        row(jobs, arguments.episodes, f"{seconds:.1f}", f"{rate:.2f}", f"{gain:.2f}")
    print(f"\nThe two reports are {'identical' if runs[1][1] == runs[2][1] else 'DIFFERENT'}.")


def memory(task, arguments):
    """The end of the run includes drawing the reports of any failures."""
    _, _, course = suite(task, arguments.memory_episodes, 2, arguments.first_seed)
    header("Share of the run", "Parent's peak (MB)", "Largest worker's peak (MB)")
    for share in (0.1, 0.5, 0.9, 1.0):
        row(f"{share:.0%}", *(f"{peak:.0f}" for peak in course[round(share * (len(course) - 1))].values()))


def per_episode(folder, scene, program, arguments):
    """CPU-seconds, less those of a run of one episode, which is mostly start-up; and how it went."""
    (task := folder / "grown.yaml").write_text(scene)
    task.with_suffix(".py").write_text(program)
    count, spent = arguments.grown_episodes, []
    for seeds in (1, 1 + count):
        before = sum(os.times()[2:4])
        _, report, course = suite(task, seeds, 1, arguments.first_seed)
        spent.append(sum(os.times()[2:4]) - before)
    outcome = f"{report['rate']['successes']} of {1 + count}, {max(course[-1].values()):.0f} MB"
    return (spent[1] - spent[0]) / count, outcome


def listing(folder, skills):
    (library := folder / f"library_{skills}").mkdir()
    for number in range(skills):
        (library / f"stack_{number}.py").write_text(SKILL.replace("NUMBER", str(number)))
    before = sum(os.times()[2:4])
    listed = subprocess.run([CAPRIG, "skills", "--skills", library], check=True, capture_output=True).stdout
    names = set(re.findall(rb"stack_\d+", listed))
    return sum(os.times()[2:4]) - before, f"{len(names)} listed"


def growth(task, arguments):
    folder, into_bowl = task.parent, 'put("white can", inside("gray bowl"))\n'
    cases = {
        "objects": (
            3,
            lambda n: per_episode(folder, CROWD.replace("CUBES", str(n - 2)), into_bowl, arguments),
        ),
        "steps": (2, lambda n: per_episode(folder, task.read_text(), THERE_AND_BACK * (n // 2), arguments)),
        "skills": (10, lambda n: listing(folder, n)),
    }
    header("Grown", "CPU-seconds", "At ten times as many", "Ratio", "Outcome there")
    for name, (usual, measure) in cases.items():
        (few, _), (many, outcome) = measure(usual), measure(10 * usual)
        row(f"{usual} {name}", f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}", outcome)


def main():
    parts = {part.__name__: part for part in (throughput, memory, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--episodes", type=int, default=300)
    parser.add_argument("--memory-episodes", type=int, default=1000)
    parser.add_argument("--grown-episodes", type=int, default=7)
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
