"""Episodes until a rare failure: `caprig stress` beside random seeds, on three model-written faulty programs.

python benchmarks/stress.py
"""

import argparse
import statistics
import time
from pathlib import Path

from common import JOBS, example, header, row

from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.stress.search import has_failed, search

HERE = Path(__file__).parent
POOL, BUDGET = 1500, 100


def compare(program: Path, first_seed: int, searches: int, random_seeds: int) -> None:
    source = program.read_text()
    with Rehearser(example("block_on_block")[1], JOBS) as rehearser:
        began = time.perf_counter()
        rate = Rate.of(
            map(has_failed, rehearser.episodes(source, range(first_seed, first_seed + random_seeds)))
        )
        per_episode, began, counts, found = (
            (time.perf_counter() - began) / random_seeds,
            time.perf_counter(),
            [],
            0,
        )
        for start in range(first_seed, first_seed + searches * POOL, POOL):
            outcomes = [has_failed(e) for e in search(source, rehearser, range(start, start + POOL), BUDGET)]
            counts, found = [*counts, len(outcomes)], found + outcomes[-1]
        per_search = (time.perf_counter() - began) / searches
    random = f"{1 / rate.share:.0f}" if rate.successes else f"over {random_seeds}"
    cost = f"{per_search / per_episode:.0f}"
    searched = f"{statistics.mean(counts):.1f} (at most {max(counts)}; {found} of {searches} found one)"
    row(program.stem, f"{rate.successes} of {rate.trials}", random, searched, cost)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--searches", type=int, default=8)
    parser.add_argument("--random-seeds", type=int, default=300)
    options = vars(parser.parse_args())
    header(
        "Program", "Fails", "Mean episodes, random", "Mean episodes, stress", "Its whole time, in episodes"
    )
    for path in sorted((HERE / "data/rare").glob("*.py")):
        compare(path, **options)
