"""caprig on robosuite's Lift, Stack and PickPlaceCan, graded by robosuite. See docs/foreign.md.

robosuite_tasks.py [FIRST_SEED [SEEDS [TASK...]]]
"""

import statistics
import sys

import common
from foreign.tasks import TASKS, environment_of, play

from caprig.robot.errors import InputError, suggest


def measure(name, seeds):
    outcomes = []
    with environment_of(name) as environment:
        for seed in seeds:
            result = play(environment, TASKS[name], seed)
            failure, alarms = result.failure, result.alarms
            outcomes.append((result.success, result.verdict == "pass", bool(alarms), result.sim_seconds))
            notes = [*map(str, alarms), *([failure.message] if failure else [])]
            print(
                name,
                seed,
                "success" if result.success else "FAILURE",
                result.verdict,
                *notes,
                file=sys.stderr,
            )
    successes, passes, alarmed, seconds = zip(*outcomes, strict=True)
    wrong = sum(passed and not success for success, passed, _, _ in outcomes)
    common.row(
        name,
        f"{sum(successes)}/{len(seeds)}",
        sum(passes),
        wrong,
        sum(alarmed),
        f"{statistics.mean(seconds):.1f}",
    )


def main(first="0", count="100", *names):
    for name in set(names) - TASKS.keys():
        raise InputError(f"There is no task {name!r}. {suggest(name, TASKS)}")
    common.header("task", "success", "verdict pass", "passed wrongly", "with an alarm", "mean seconds")
    for name in names or TASKS:
        measure(name, range(int(first), int(first) + int(count)))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))
