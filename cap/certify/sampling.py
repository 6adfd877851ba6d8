"""How many episodes an attempt plays, and how many of them must succeed."""

import math
import secrets
from bisect import bisect_left
from dataclasses import dataclass

from caprig.cap.rehearsal.rates import Rate
from caprig.robot.errors import InputError
from caprig.sim.seeds import CERTIFICATION_SEEDS

CROSS_CHECK_EPISODES = 20
_SURVIVABLE = 4
"""The default size allows this many failures: 100 episodes at a first attempt on the default claim."""
_MOST_EPISODES = 1_000_000


@dataclass(frozen=True)
class Demand:
    """A sample size and its pass mark, both fixed before the first episode."""

    episodes: int
    needed: int


def error_share(confidence: float, attempt: int) -> float:
    """The chance of a false certificate that this attempt may spend. 1/2 + 1/6 + 1/12 + ... is 1."""
    return (1 - confidence) / (attempt * (attempt + 1))


def main_demand(min_success: float, confidence: float, attempt: int, episodes: int | None = None) -> Demand:
    risk = error_share(confidence, attempt)

    def reaches(successes: int, trials: int) -> bool:
        return successes > 0 and Rate(successes, trials).lower_bound(risk) >= min_success

    def fewest(failures: int) -> int:
        return bisect_left(range(_MOST_EPISODES + 1), True, key=lambda n: reaches(n - failures, n))

    size = episodes or fewest(_SURVIVABLE)
    if max(size, fewest(0)) > _MOST_EPISODES:
        raise InputError(f"No sample can show a success rate of {min_success:g}. Lower --min-success.")
    if not reaches(size, size):
        raise InputError(
            f"Even {size} successes in {size} cannot show a rate of {min_success:g} with a confidence of "
            f"{confidence:g} at attempt {attempt}. It takes at least --seeds {fewest(0)}; "
            f"the default is {fewest(_SURVIVABLE)}."
        )
    return Demand(size, bisect_left(range(size + 1), True, key=lambda wins: reaches(wins, size)))


def cross_check_demand(min_success: float) -> Demand:
    return Demand(CROSS_CHECK_EPISODES, max(1, math.ceil(min_success * CROSS_CHECK_EPISODES - 1e-9)))


def fresh_seed() -> int:
    """The first of a row that nobody could have practised on."""
    return CERTIFICATION_SEEDS.start + secrets.randbelow(len(CERTIFICATION_SEEDS) - 2 * _MOST_EPISODES)
