"""Success rates with their uncertainty."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

CONFIDENCE = 0.95
_MOST_SEEDS = 8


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
        tail = (1 - CONFIDENCE) / 2
        return self.lower_bound(tail), 1 - Rate(self.trials - self.successes, self.trials).lower_bound(tail)

    def lower_bound(self, risk: float) -> float:
        """Clopper-Pearson, one-sided: it is above the true rate with a chance of at most `risk`."""
        from scipy.special import betaincinv

        wins, losses = self.successes, self.trials - self.successes
        return float(betaincinv(wins, losses + 1, risk)) if wins else 0.0

    def __str__(self) -> str:
        """Rounded so that it never claims more than was measured."""
        low, high = self.interval
        interval = f"{CONFIDENCE:.0%} interval {math.floor(100 * low)}% to {math.ceil(100 * high)}%"
        return f"{self.successes} of {self.trials} ({100 * self.successes // self.trials}%; {interval})"


def seeds_text(seeds: Sequence[int]) -> str:
    listed = ", ".join(map(str, seeds[:_MOST_SEEDS])) + ", ..." * (len(seeds) > _MOST_SEEDS)
    return f"seed{'s' * (len(seeds) > 1)} {listed}"
