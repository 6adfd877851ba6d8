"""How often the monitors say "pass" on episodes that truly failed.

Seeds on which the goal happens to be met are left out, and further seeds are played in their place.
"""

import argparse
from collections import Counter
from contextlib import closing
from itertools import islice

from common import episodes, header, row
from verdicts_kinds import misleading_tables, wrong_programs

from caprig.cap.rehearsal.rates import Rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=40, help="failed episodes of each wrong program")
    parser.add_argument("--tables", type=int, default=100, help="episodes on each misleading table")
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--only", default="", help="a part of the names of the kinds to play")
    options, verdicts, notes = parser.parse_args(), [], []
    kinds = {name: (*kind, options.programs) for name, kind in wrong_programs().items()}
    kinds |= {name: ("wait(0.1)", setup, options.tables) for name, setup in misleading_tables().items()}
    header("Kind of failure", "fail", "unknown", "pass")
    for name, (source, setup, count) in kinds.items():
        if options.only not in name or not count:
            continue
        seeds = range(options.first_seed, options.first_seed + 10 * count)
        with closing(episodes(source, setup, seeds)) as played:
            # An episode that was stopped early tests nothing, since its verdict cannot be "pass".
            failed = (e for e in played if not e.success and (e.failure is None or e.failure.kind == "goal"))
            failed = list(islice(failed, count))
        counts = Counter(episode.verdict for episode in failed)
        row(name, *(counts[verdict] for verdict in ("fail", "unknown", "pass")))
        verdicts += counts.elements()
        notes += [f"{name}, seed {e.seed}: {e.failure.message}" for e in failed if e.verdict == "pass"]
    print(f"\nVerdict pass on true failures: {Rate.of(verdict == 'pass' for verdict in verdicts)}")
    print(*notes, sep="\n")


if __name__ == "__main__":
    main()
