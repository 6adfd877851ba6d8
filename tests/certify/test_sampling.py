import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import binom
from staging import ON, PUT, two_blocks

from caprig.cap.certify.attempt import CertificateAttempt, Claim
from caprig.cap.certify.certificate import Origin
from caprig.cap.certify.ledger import STATE_VARIABLE, Ledger
from caprig.cap.certify.sampling import Demand, error_share, fresh_seed, main_demand
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.loop import PRACTICE_SEEDS
from caprig.robot.errors import InputError


@pytest.mark.parametrize(
    ("rate", "confidence", "attempt", "size"),
    [(0.9, 0.95, 1, None), (0.9, 0.95, 7, None), (0.99, 0.99, 2, None), (0.5, 0.8, 1, 9), (0.9, 0.95, 1, 36)],
)
def test_the_pass_mark_is_that_of_the_exact_binomial_test(rate, confidence, attempt, size):
    demand, risk = main_demand(rate, confidence, attempt, size), error_share(confidence, attempt)
    assert binom.sf(demand.needed - 1, demand.episodes, rate) <= risk
    assert binom.sf(demand.needed - 2, demand.episodes, rate) > risk


def test_the_default_lets_a_good_program_pass_and_too_few_seeds_are_refused():
    assert main_demand(0.9, 0.95, 1) == Demand(100, 96)
    with pytest.raises(InputError, match="at least --seeds 36"):
        main_demand(0.9, 0.95, 1, 35)
    with pytest.raises(InputError, match="No sample"):
        main_demand(0.9999999, 0.95, 1)


def test_retrying_cannot_win_it():
    assert math.fsum(error_share(0.95, attempt) for attempt in range(1, 100_000)) <= 0.05
    rng = np.random.default_rng(5000)

    def ever_certified(demands):
        wins = [rng.binomial(demand.episodes, 0.899, 20_000) >= demand.needed for demand in demands]
        return np.any(wins, axis=0).mean()

    assert ever_certified([main_demand(0.9, 0.95, attempt) for attempt in range(1, 201)]) <= 0.05
    assert ever_certified([main_demand(0.9, 0.95, 1)] * 200) > 0.9


def test_seeds_are_fresh_and_apart():
    seeds = {fresh_seed() for _ in range(100)}
    assert len(seeds) == 100 and min(seeds) > PRACTICE_SEEDS[-1] and max(seeds) < 2**53


def test_attempts_are_counted_before_they_run_whatever_the_layout_of_the_text(cell):
    def begin(source):
        return CertificateAttempt(source, Setup(two_blocks(), cell, ON), Claim(), Origin()).number

    sources = [f"# try {n}\n{PUT}" + "\n" * n for n in range(11)]
    sources.append("from caprig.skills import *\nput( 'red block',\n on('blue block'))")
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(begin, sources)) == list(range(1, 13))
    assert begin(f"{PUT}\nhome()") == 13
    assert not Ledger(PUT, Setup(two_blocks(), cell, ON)).claim(3, {})


def test_the_ledger_is_in_the_state_folder(monkeypatch, tmp_path, cell):
    monkeypatch.delenv(STATE_VARIABLE)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert Ledger(PUT, Setup(two_blocks(), cell, ON)).claim(1, {}) and list(
        tmp_path.glob("caprig/attempts/*/1.json")
    )
    (tmp_path / "file").touch()
    monkeypatch.setenv(STATE_VARIABLE, str(tmp_path / "file"))
    with pytest.raises(InputError, match="Cannot record the attempt"):
        Ledger(PUT, Setup(two_blocks(), cell, ON)).next_attempt()
