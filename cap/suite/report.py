"""A run's figures. The terminal, the JSON, the XML and the page all show these."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version

from caprig.cap.models.interface import Usage
from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.failure import Failure
from caprig.cap.rehearsal.documents import Document, to_json
from caprig.cap.rehearsal.rates import CONFIDENCE, Rate
from caprig.cap.suite.baseline import SIGNIFICANCE, Comparison
from caprig.cap.suite.results import Result, cause_of

_STREAKS = (1, 2, 5, 10, 20)
_FALL = 0.25


@dataclass(frozen=True)
class Cause:
    failure: Failure
    """As it was on the first of the seeds."""
    seeds: list[int]
    replay: str | None


@dataclass(frozen=True)
class Agreement:
    """Of the monitors' verdicts with the truth."""

    agreed: int
    false_passes: int
    false_fails: int
    unknown: int


@dataclass(frozen=True)
class TaskReport:
    name: str
    hashes: dict[str, str]
    results: list[Result]
    """By seed. There are none if the program has `diagnostics`."""
    replay: Callable[[Result], str | None]
    min_success: float | None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    comparison: Comparison | None = None
    reports: dict[int, str] = field(default_factory=dict)
    """By the seed of a failure, the link to its report."""

    @property
    def has_fallen(self) -> bool:
        """It has lost so many of its seeds that it is worth a look, significant or not."""
        change = self.comparison
        return bool(change and len(change.lost) - len(change.gained) >= max(_FALL * change.paired, 2))

    @property
    def rate(self) -> Rate:
        return Rate.of(result.passed for result in self.results)

    def pass_k(self, k: int) -> float:
        """An unbiased estimate of the chance that k fresh layouts all pass."""
        return math.comb(self.rate.successes, k) / math.comb(self.rate.trials, k)

    @property
    def agreement(self) -> Agreement:
        count = Counter((result.verdict, result.passed) for result in self.results)
        agreed, unknown = (
            count["pass", True] + count["fail", False],
            count["unknown", True] + count["unknown", False],
        )
        return Agreement(agreed, count["pass", False], count["fail", True], unknown)

    @property
    def skills(self) -> dict[str, dict[str, int]]:
        calls = sum((Counter(result.calls) for result in self.results), Counter[str]())
        failed = sum((Counter(result.failed_calls) for result in self.results), Counter[str]())
        return {skill: {"calls": calls[skill], "failures": failed[skill]} for skill in sorted(calls)}

    @property
    def causes(self) -> list[Cause]:
        """The commonest first."""
        groups: dict[object, Cause] = {}
        for result in self.results:
            if result.failure and not result.passed:
                if (key := cause_of(result.failure)) not in groups:
                    groups[key] = Cause(result.failure, [], self.replay(result))
                groups[key].seeds.append(result.seed)
        return sorted(groups.values(), key=lambda cause: -len(cause.seeds))

    @property
    def lucky(self) -> list[Result]:
        return [result for result in self.results if result.luck]

    @property
    def errors(self) -> list[Result]:
        return [result for result in self.results if result.is_error]

    @property
    def objection(self) -> str | None:
        """Why this task fails the run, if it does."""
        if self.diagnostics:
            return "the static check refused its program"
        if (change := self.comparison) and change.dropped:
            moves = f"lost {len(change.lost)} of {change.paired} seeds and gained {len(change.gained)}"
            return f"it {moves}, a significant drop (p = {change.adjusted_p_value:.2g})"
        if self.min_success is not None and self.rate.share < self.min_success:
            return f"{self.rate.successes} of {self.rate.trials} is under {100 * self.min_success:g}%"
        return None


@dataclass(frozen=True)
class ModelFigures:
    first_try: Rate
    after_repair: Rate
    mean_rounds: float
    usage: Usage


def model_figures(results: list[Result]) -> ModelFigures:
    asked = [result.asking for result in results if result.asking]
    return ModelFigures(
        Rate(sum(asking.first_try for asking in asked), len(results)),
        Rate.of(result.passed for result in results),
        sum(asking.rounds for asking in asked) / max(len(asked), 1),
        sum((asking.usage for asking in asked), Usage()),
    )


@dataclass(frozen=True)
class Report:
    tasks: list[TaskReport]
    seeds: range
    engine: str
    model: str | None = None
    baseline: str | None = None
    gone: list[str] = field(default_factory=list)
    """The baseline's tasks that were not found."""

    @property
    def passed(self) -> bool:
        return not any(task.objection for task in self.tasks)

    @property
    def results(self) -> list[Result]:
        return [result for task in self.tasks for result in task.results]

    @property
    def new(self) -> list[str]:
        return [task.name for task in self.tasks if self.baseline and task.comparison is None]

    def to_json(self) -> str:
        """It has no times or dates, so the same run gives the same file."""
        against = {"file": self.baseline, "significance": SIGNIFICANCE, "new": self.new, "gone": self.gone}
        return to_json(
            {
                "caprig": version("caprig"),
                "passed": self.passed,
                "first_seed": self.seeds.start,
                "seeds": len(self.seeds),
                "engine": self.engine,
                "rate": _rate(Rate.of(result.passed for result in self.results)),
                "model": self.model and {"name": self.model, **_model(self.results)},
                "baseline": against if self.baseline else None,
                "tasks": [self._task(task) for task in self.tasks],
            }
        )

    def _task(self, task: TaskReport) -> Document:
        kept = (
            "seed",
            "passed",
            "success",
            "verdict",
            "sim_seconds",
            "failure",
            *["asking"] * bool(self.model),
        )
        return {
            "name": task.name,
            "passed": task.objection is None,
            "reason": task.objection,
            "hashes": task.hashes,
            "diagnostics": task.diagnostics,
            "rate": _rate(task.rate),
            "pass_k": {k: task.pass_k(k) for k in _STREAKS if k <= len(task.results)},
            "monitors": task.agreement,
            "skills": task.skills,
            "failures": task.causes,
            "lucky": [{"seed": r.seed, "reasons": r.luck, "replay": task.replay(r)} for r in task.lucky],
            "errors": [result.seed for result in task.errors],
            "model": self.model and _model(task.results),
            "baseline": task.comparison,
            "episodes": [{key: getattr(result, key) for key in kept} for result in task.results],
        }


def _rate(rate: Rate) -> Document | None:
    figures = {"successes": rate.successes, "episodes": rate.trials, "confidence": CONFIDENCE}
    return figures | {"interval": rate.interval} if rate.trials else None


def _model(results: list[Result]) -> Document:
    figures = model_figures(results)
    return vars(figures) | {
        "first_try": _rate(figures.first_try),
        "after_repair": _rate(figures.after_repair),
    }
