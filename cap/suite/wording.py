"""A report in words, for the terminal, the page and the XML alike."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from caprig.cap.rehearsal.rates import CONFIDENCE, Rate, seeds_text
from caprig.cap.suite.baseline import fewest_lost
from caprig.cap.suite.report import Report, TaskReport, model_figures

_STREAK = 5


class Remark(NamedTuple):
    label: str
    text: str
    command: str | None = None


def table(report: Report) -> list[list[str]]:
    """The headings, then a row for each task."""
    k = min(_STREAK, len(report.seeds))
    headings = ["Task", "Passed", f"{CONFIDENCE:.0%} interval", f"pass^{k}", "Monitors agree", "Lucky"]
    headings += ["First try", "Rounds", "Tokens in", "Tokens out"] * bool(report.model)
    headings += ["Lost, gained"] * bool(report.baseline)
    rows = [_row(report, task, k) if task.results else [task.name, "refused"] for task in report.tasks]
    return [headings, *(row + [""] * (len(headings) - len(row)) for row in rows)]


def _row(report: Report, task: TaskReport, k: int) -> list[str]:
    rate, (low, high) = task.rate, task.rate.interval
    row = [task.name, f"{rate.successes}/{rate.trials}", f"{_percent(low)} to {math.ceil(100 * high)}%"]
    row += [_percent(task.pass_k(k)), f"{task.agreement.agreed}/{rate.trials}", str(len(task.lucky))]
    if report.model:
        figures = model_figures(task.results)
        usage = figures.usage
        read = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        row += [f"{figures.first_try.successes}/{rate.trials}", f"{figures.mean_rounds:.1f}"]
        row += [str(read), str(usage.output_tokens)]
    if change := task.comparison:
        row.append(f"{len(change.lost)}, {len(change.gained)}" if change.paired else "unpaired")
    elif report.baseline:
        row.append("new")
    return row


def remarks(task: TaskReport) -> Iterator[Remark]:
    """All that there is to say of a task beyond its row."""
    if task.objection:
        yield Remark("Fails", f"{task.objection}.")
    yield from (Remark(f"Line {found.line}", found.message) for found in task.diagnostics)
    if (change := task.comparison) and change.changed:
        yield Remark("Changed", f"its {' and its '.join(change.changed)}, since the baseline.")
    if change and task.has_fallen:
        now = change.passed_before - len(change.lost) + len(change.gained)
        yield Remark("Fell", f"from {change.passed_before} of {change.paired} to {now}.")
    if change and change.lost:
        first = next(result for result in task.results if result.seed == change.lost[0])
        weight = "" if change.dropped else f", which is not significant (p = {change.adjusted_p_value:.2g})"
        yield Remark("Lost", f"{seeds_text(change.lost)}{weight}.", task.replay(first))
    for cause in task.causes:
        failure = cause.failure
        label = f"{len(cause.seeds)} x {failure.kind}" + (f" at line {failure.line}" if failure.line else "")
        yield Remark(label, f"{failure.message} ({seeds_text(cause.seeds)})", cause.replay)
    if failed := [
        f"{name} {n['failures']} of {n['calls']}" for name, n in task.skills.items() if n["failures"]
    ]:
        yield Remark("Skills that failed", f"{', '.join(failed)} calls.")
    if (agreement := task.agreement).agreed < len(task.results):
        mistakes = f"passed {agreement.false_passes} that failed, failed {agreement.false_fails} that passed"
        yield Remark("Monitors", f"{mistakes}, and could not tell on {agreement.unknown}.")
    if lucky := task.lucky:
        text = f"{' '.join(lucky[0].luck)} ({seeds_text([result.seed for result in lucky])})"
        yield Remark(f"{len(lucky)} x lucky pass", text, task.replay(lucky[0]))


def conclusions(report: Report) -> Iterator[Remark]:
    if results := report.results:
        yield Remark("Success", f"{Rate.of(r.passed for r in results)}, by the simulator's true state")
    if report.model:
        figures = model_figures(results)
        rates = f"first try {figures.first_try}; after repair {figures.after_repair}"
        yield Remark("Model", f"{report.model}: {rates}; {figures.mean_rounds:.1f} rounds on average")
    if errors := sum(result.is_error for result in results):
        yield Remark("Errors", f"{errors} of the episodes could not be played, and count as failures")
    if report.baseline:
        yield from _against_baseline(report)
    failing = [task.name for task in report.tasks if task.objection]
    count = f"{len(report.tasks)} task{'s' * (len(report.tasks) != 1)}"
    yield (
        Remark("Failed", f"{len(failing)} of {count}: {', '.join(failing)}")
        if failing
        else Remark("Passed", count)
    )


def _against_baseline(report: Report) -> Iterator[Remark]:
    paired = {task.name: task.comparison.paired for task in report.tasks if task.comparison}
    if tested := sum(map(bool, paired.values())):
        needed = fewest_lost(tested)
        yield Remark("Baseline", f"{report.baseline}; a task that loses {needed} seeds and gains none fails")
        if weak := [name for name, count in paired.items() if count < needed]:
            yield Remark(f"Under {needed} seeds in common, so a drop can go unseen", ", ".join(weak))
    if fallen := [task.name for task in report.tasks if task.has_fallen and not task.objection]:
        yield Remark("Fell, though not significantly", f"{', '.join(fallen)}. More seeds would tell.")
    if report.new:
        yield Remark("New, so not compared", ", ".join(report.new))
    if report.gone:
        yield Remark("Gone", ", ".join(report.gone))


def _percent(share: float) -> str:
    return f"{math.floor(100 * share + 1e-9)}%"
