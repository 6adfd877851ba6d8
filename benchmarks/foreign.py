"""caprig on LIBERO, LIBERO-PRO and robosuite, by each one's own check. See docs/foreign.md."""

import argparse
import sys

import common

from caprig.cap.rehearsal.pool import Job, Processes
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.foreign import foreign_task
from caprig.cap.suite.results import grade
from caprig.sim.foreign.environment import load_task

STEP_LIMITS = {"spatial": 220, "object": 280, "goal": 300, "10": 520}
"""Those that learned policies are usually given, at 20 steps a second."""
GROUPS = {
    "libero": ([f"libero:libero_{suite}" for suite in STEP_LIMITS], 3),
    "pro": (
        [f"libero:libero_{s}_{how}" for s in ("object", "goal", "spatial") for how in ("swap", "task")],
        2,
    ),
    "robosuite": (
        [f"robosuite:{t}" for t in ("Lift", "Stack", "PickPlaceCan", "NutAssemblySquare", "Door")],
        30,
    ),
}


def play(job):
    """Some seeds of one task in one worker, since loading a task takes seconds."""
    name, seeds = job.tag, job.seed
    task = load_task(name)
    setup = Setup(task.scene, task.cell, env=name)
    source = foreign_task(setup, None, True).source
    return [grade(Job(source, setup, seed)) for seed in seeds]


def jobs_of(suite, seeds):
    if suite.startswith("libero"):
        return [Job("", None, seeds, f"{suite}/{index}") for index in range(10)]
    return [Job("", None, seeds[start : start + 5], suite) for start in range(0, len(seeds), 5)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--first-seed", type=int, default=20)
    parser.add_argument("--seeds", type=int, help="for each task (default: 3, 2 and 30)")
    parser.add_argument("--only", default="", help="the suites whose names end in this, such as _10")
    parser.add_argument("--jobs", type=int, default=common.JOBS)
    arguments, suites = parser.parse_args(), {}
    for group in arguments.groups:
        names, count = GROUPS[group]
        names = [name for name in names if name.endswith(arguments.only)]
        suites |= dict.fromkeys(
            names, range(arguments.first_seed, arguments.first_seed + (arguments.seeds or count))
        )
    pool, results = Processes(arguments.jobs), {suite: [] for suite in suites}
    for job, own in pool.run(play, (job for suite, seeds in suites.items() for job in jobs_of(suite, seeds))):
        results[job.tag.partition("/")[0]] += own
        for one in own:
            why = one.failure.message if one.failure else ""
            print(
                job.tag, one.seed, one.success, one.verdict, f"{one.sim_seconds:.0f} s", why, file=sys.stderr
            )
    pool.close()
    common.header("suite", "success", "within the step limit", "verdict agrees", "unknown", "passed wrongly")
    for suite, own in results.items():
        steps = STEP_LIMITS.get(suite.split("_")[1]) if "_" in suite else None
        common.row(
            suite.partition(":")[2],
            f"{sum(one.success for one in own)} of {len(own)}",
            sum(one.success and one.sim_seconds <= steps / 20 for one in own) if steps else "",
            sum(one.verdict == ("pass" if one.success else "fail") for one in own),
            sum(one.verdict == "unknown" for one in own),
            sum(one.verdict == "pass" and not one.success for one in own),
        )


if __name__ == "__main__":
    main()
