"""Success rates with their uncertainty."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from scipy.special import betaincinv

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Rate:
    successes: int
    trials: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> Self:
        results = list(outcomes)
        return cls(sum(results), len(results))

    @property
    def share(self) -> float:
        return self.successes / self.trials

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper-Pearson, two-sided."""
        wins, losses, tail = self.successes, self.trials - self.successes, (1 - CONFIDENCE) / 2
        low = float(betaincinv(wins, losses + 1, tail)) if wins else 0.0
        high = float(betaincinv(wins + 1, losses, 1 - tail)) if losses else 1.0
        return low, high

    def __str__(self) -> str:
        """Rounded so that it never claims more than was measured."""
        low, high = self.interval
        interval = f"{CONFIDENCE:.0%} interval {math.floor(100 * low)}% to {math.ceil(100 * high)}%"
        return f"{self.successes} of {self.trials} ({100 * self.successes // self.trials}%; {interval})"
