"""Repeated runs of one certified program on a live cell, and their rate beside the certificate's."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from caprig.cap.certify.certificate import Certificate
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.rates import Rate
from caprig.robot.ros import names

_MOST_REFUSALS = 3
"""In a row."""


@dataclass
class Trials:
    """A table that is refused is no trial, since the arm never starts. It is counted apart."""

    certificate: Certificate
    wanted: int
    results: list[dict[str, object]] = field(default_factory=list)
    _outcomes: list[bool | None] = field(default_factory=list)

    def add(self, episode: Episode | None, result: dict[str, object]) -> None:
        self._outcomes.append(episode.passed if episode else None)
        self.results.append(result)

    @property
    def passed(self) -> int:
        return self._outcomes.count(True)

    @property
    def started(self) -> int:
        return len(self._outcomes) - self._outcomes.count(None)

    @property
    def goes_on(self) -> bool:
        return self.started < self.wanted and self._outcomes[-_MOST_REFUSALS:] != [None] * _MOST_REFUSALS

    def invitation(self, is_stopped: bool) -> str:
        reset = f" The gate has stopped, so first call {names.call_command(names.RESET)}." * is_stopped
        return f"Set the table up for trial {self.started + 1} of {self.wanted}.{reset}"

    def summary(self) -> Iterator[tuple[str, str]]:
        """Labels with their texts."""
        real, sample = Rate(self.passed, self.started), self.certificate.rehearsal
        yield "Real rate", f"{real}, by the monitors' verdicts" if self.started else "no trial started"
        yield "Certified rate", f"{Rate(sample.successes, sample.episodes)}, in simulation"
        if refused := len(self._outcomes) - self.started:
            yield "Not started", f"{refused} more, which the rate leaves out"
        if self.started and real.interval[1] < self.certificate.lower_bound:
            yield "Warning", "the real rate is below what the certificate claims"

    def document(self, folder: Path) -> dict[str, object]:
        sample = self.certificate.rehearsal
        return {
            "wanted": self.wanted,
            "real": _described(Rate(self.passed, self.started)) if self.started else None,
            "certified": _described(Rate(sample.successes, sample.episodes))
            | {"lower_bound": self.certificate.lower_bound},
            "certificate": self.certificate.seal,
            "trials": self.results,
            "out": folder,
        }


def _described(rate: Rate) -> dict[str, object]:
    return {"passed": rate.successes, "episodes": rate.trials, "rate": rate.share, "interval": rate.interval}
