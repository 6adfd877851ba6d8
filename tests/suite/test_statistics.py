from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binomtest

from caprig.cap.program.failure import Failure
from caprig.cap.suite.baseline import EarlierTask, chance_of_drop, compare, fewest_lost, holm
from caprig.cap.suite.report import Agreement, TaskReport
from caprig.cap.suite.results import Result


def report_of(*results):
    return TaskReport("task", {}, list(results), lambda result: f"seed {result.seed}", 0.9)


def dropped(before, after):
    """Which rows of `after` are significantly worse."""
    earlier = {
        str(n): EarlierTask(
            name="", hashes={}, episodes=[{"seed": s, "success": bool(x)} for s, x in enumerate(row)]
        )
        for n, row in enumerate(before)
    }
    found = compare(
        earlier, {str(n): dict(enumerate(row)) for n, row in enumerate(after)}, {name: {} for name in earlier}
    )
    return [int(name) for name, change in found.items() if change.dropped]


@pytest.mark.parametrize(("lost", "gained"), [(1, 0), (9, 0), (7, 2), (3, 8), (0, 4), (60, 41)])
def test_the_test_is_the_exact_one(lost, gained):
    assert chance_of_drop(lost, gained) == pytest.approx(
        binomtest(lost, lost + gained, alternative="greater").pvalue
    )


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize("tasks", [1, 2, 19])
def test_the_smallest_drop_that_is_promised_is_the_smallest_that_fails(tasks):
    before, after = np.ones((2, tasks, 20), bool)
    after[0, : fewest_lost(tasks) - 1] = False
    assert dropped(before, after) == []
    after[0, : fewest_lost(tasks)] = False
    assert dropped(before, after) == [0] and dropped(after, before) == []


def test_noise_alone_fails_few_runs_however_many_tasks_there_are():
    rng = np.random.default_rng(0)
    assert sum(bool(dropped(*(rng.random((2, 10, 60)) < 0.6))) for _ in range(100)) <= 5


def test_pass_k_is_the_share_of_k_subsets_that_all_pass():
    outcomes = [True] * 6 + [False] * 2
    report = report_of(*(Result(seed, success, "pass", 1, None) for seed, success in enumerate(outcomes)))
    for k in (1, 3, 7):
        assert report.pass_k(k) == pytest.approx(np.mean([all(some) for some in combinations(outcomes, k)]))


def test_agreement_tells_the_kinds_of_mistake_apart():
    cases = [(True, "pass"), (False, "fail"), (False, "pass"), *[(True, "fail")] * 3, (False, "unknown")]
    assert report_of(*(Result(0, *case, 1, None) for case in cases)).agreement == Agreement(2, 1, 3, 1)


def test_failures_that_differ_only_in_particulars_have_one_cause():
    messages = [
        "The wall is too wide.",
        "There is no room for the red block at the top left corner (0.51, -0.2). There: the cup.",
        "There is no room for the cyan block at the right side (0.4, 0.13).",
    ]
    report = report_of(
        *(Result(n, False, "fail", 1, Failure("skill", 2, text)) for n, text in enumerate(messages))
    )
    assert [(cause.seeds, cause.replay) for cause in report.causes] == [([1, 2], "seed 1"), ([0], "seed 0")]
